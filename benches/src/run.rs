//! Runs one program once, and reads its figures.
//!
//! A program prints its checksum on standard output. On standard error it may write
//! `bench: NAME=NUMBER`, and `bench: warmed` to have the figures and pauses before that line left out.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::pauses;

const TIMEOUT_SECONDS: &str = "300";

#[derive(Clone)]
pub struct Invocation {
    words: Vec<OsString>,
    variables: Vec<(String, String)>,
    /// It does its work twice, and times the second.
    pub warms_itself: bool,
}

impl Invocation {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self { words: vec![program.as_ref().into()], variables: Vec::new(), warms_itself: false }
    }

    pub fn arguments(mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.words.extend(words.into_iter().map(|word| word.as_ref().into()));
        self
    }

    pub fn warming_itself(self) -> Self {
        Self { warms_itself: true, ..self }
    }

    pub fn sizes(self, sizes: &[u64]) -> Self {
        self.arguments(sizes.iter().map(u64::to_string))
    }

    pub fn variable(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.push((name.to_owned(), value.to_string()));
        self
    }

    /// Standard error goes to a file, since a pipe would wake this process during the run.
    pub fn run(&self, log_file: &Path) -> Result<Run> {
        // Our own child's peak would start from this process's: Linux carries it over `exec`.
        let mut command = Command::new("timeout");
        command.args([TIMEOUT_SECONDS, "time", "--format=bench: peak_kib=%M"]).args(&self.words);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.envs(self.variables.iter().cloned()).stderr(File::create(log_file)?);
        let start = Instant::now();
        let output = command.output().context("cannot run timeout")?;
        let wall_seconds = start.elapsed().as_secs_f64();
        let log = fs::read_to_string(log_file)?;
        let last_lines = log.lines().skip(log.lines().count().saturating_sub(12));
        ensure!(
            output.status.success(),
            "`{self}` failed ({}):\n{}",
            output.status,
            last_lines.collect::<Vec<_>>().join("\n")
        );
        Run::read(String::from_utf8(output.stdout)?, &log, wall_seconds)
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (name, value) in &self.variables {
            write!(out, "{name}={value} ")?;
        }
        write!(out, "{}", self.words.join(" ".as_ref()).display())
    }
}

pub struct Run {
    pub output: String,
    pub seconds: f64,
    pub pauses_ms: Vec<f64>,
    figures: Vec<(String, f64)>,
}

impl Run {
    fn read(output: String, log: &str, wall_seconds: f64) -> Result<Self> {
        let mut run = Run { output, seconds: wall_seconds, pauses_ms: vec![], figures: vec![] };
        for line in log.lines() {
            // Go's collector may be in the middle of a line of its own.
            match line.split_once("bench: ").map(|(_, rest)| rest.split_once('=')) {
                Some(Some((name, number))) => run.figures.push((name.to_owned(), number.parse()?)),
                Some(None) => (run.pauses_ms, run.figures) = Default::default(),
                None => run.pauses_ms.extend(pauses::in_log_line(line)?),
            }
        }
        // Java times itself, to leave out its start-up and warm-up.
        if let Ok(nanoseconds) = run.figure("elapsed_ns") {
            run.seconds = nanoseconds / 1e9;
        }
        Ok(run)
    }

    /// The largest value that the program reported under this name.
    pub fn figure(&self, name: &str) -> Result<f64> {
        let values = self.figures.iter().filter(|figure| figure.0 == name).map(|figure| figure.1);
        values.reduce(f64::max).with_context(|| format!("the program did not report {name}"))
    }

    pub fn peak_mib(&self) -> Result<f64> {
        Ok(self.figure("peak_kib")? / 1024.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warmed_run_counts_only_what_follows_the_warm_up() {
        let log = "x pause_us=9000\nbench: warmed\nx pause_us=500\nbench: elapsed_ns=250000000\n";
        let run = Run::read(String::new(), log, 3.0).unwrap();
        assert_eq!((run.seconds, run.pauses_ms), (0.25, vec![0.5]));
    }

    #[test]
    fn a_missing_figure_is_an_error_and_a_repeated_one_is_its_largest() {
        let run = Run::read(String::new(), "bench: a=2\nbench: a=7\nbench: a=3\n", 1.0).unwrap();
        assert_eq!(run.figure("a").unwrap(), 7.0);
        assert!(run.figure("b").is_err());
    }
}
