//! What a measurement works with: the options, the compilers, and interleaved runs.

use std::time::Duration;

use anyhow::{Result, ensure};

use crate::options::Options;
use crate::run::{Invocation, Run};
use crate::statistics::median;
use crate::toolchain::Toolchain;
use crate::workload::Workload;

const COLD_REST: Duration = Duration::from_secs(5);

pub struct Session {
    pub options: Options,
    pub toolchain: Toolchain,
}

/// The runs of one program, one for each round.
pub struct Runs(Vec<Run>);

impl Session {
    pub fn new(options: Options) -> Result<Self> {
        Ok(Self { toolchain: Toolchain::find(options.llvm, !options.quick)?, options })
    }

    pub fn rootle(&self, source: &str, flags: &[&str]) -> Result<Invocation> {
        let program = Invocation::new(self.toolchain.rootle(source, flags)?);
        let variables = self.options.env.iter();
        Ok(variables.fold(program, |program, (name, value)| program.variable(name, value)))
    }

    pub fn boehm(&self, source: &str, flags: &[&str]) -> Result<Invocation> {
        Ok(Invocation::new(self.toolchain.boehm(source, flags)?))
    }

    pub fn sizes(&self, workload: &Workload) -> &'static [u64] {
        if self.options.quick { workload.quick_sizes } else { workload.sizes }
    }

    /// A probe's size, cut to a twentieth by `--quick`.
    pub fn scaled(&self, size: u64) -> u64 {
        if self.options.quick { size.div_ceil(20) } else { size }
    }

    pub fn run_once(&self, program: &Invocation) -> Result<Run> {
        program.run(&self.toolchain.outputs.join("last-run.log"))
    }

    /// Runs the programs in turn, round after round, so that a slow spell of the machine falls on
    /// them all. They do the same work, so they must all print the same.
    pub fn compare(&self, programs: &[Invocation]) -> Result<Vec<Runs>> {
        let mut all: Vec<Runs> = programs.iter().map(|_| Runs(Vec::new())).collect();
        let mut expected = None;
        for _ in 0..if self.options.quick { 1 } else { self.options.rounds } {
            for (program, runs) in programs.iter().zip(&mut all) {
                self.settle_memory(program)?;
                let run = self.run_once(program)?;
                let expected = expected.get_or_insert_with(|| run.output.clone());
                let (printed, first) = (&run.output, &programs[0]);
                ensure!(
                    printed == expected,
                    "`{program}` printed {printed:?}, but `{first}` printed {expected:?}"
                );
                runs.0.push(run);
            }
        }
        Ok(all)
    }

    /// The host of a virtual machine may take back pages that have been free for two seconds, and
    /// a first touch then costs 25 times as much. A program's time would depend on which ran before.
    fn settle_memory(&self, program: &Invocation) -> Result<()> {
        if self.options.cold {
            std::thread::sleep(COLD_REST);
        } else if !self.options.quick && !program.warms_itself {
            self.run_once(program)?;
        }
        Ok(())
    }
}

impl Runs {
    pub fn median(&self, figure: impl Fn(&Run) -> Result<f64>) -> Result<f64> {
        Ok(median(self.0.iter().map(figure).collect::<Result<_>>()?))
    }

    pub fn figure(&self, name: &str) -> Result<f64> {
        self.median(|run| run.figure(name))
    }

    pub fn seconds(&self) -> f64 {
        median(self.0.iter().map(|run| run.seconds).collect())
    }

    /// For differences smaller than the machine's noise, which only ever adds time.
    pub fn best_seconds(&self) -> f64 {
        self.0.iter().map(|run| run.seconds).fold(f64::INFINITY, f64::min)
    }

    pub fn least(&self, figure: impl Fn(&Run) -> Result<f64>) -> Result<f64> {
        self.0.iter().try_fold(f64::INFINITY, |least, run| Ok(least.min(figure(run)?)))
    }
}
