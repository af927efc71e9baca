//! The benchmark command: builds the workloads for Rootle and its peers, runs them, and writes the
//! tables of `docs/performance.md` and `docs/measurements.md`. It depends on no other crate of the workspace, and uses Rootle
//! through `rootle cc`, as a frontend would.
//!
//! ```sh
//! benches/run workloads --workload lists --peer boehm --rounds 5
//! ```

mod chart;
mod launch;
mod machine;
mod measurements;
mod options;
mod page;
mod pauses;
mod peer;
mod run;
mod section;
mod session;
mod statistics;
mod table;
mod toolchain;
mod workload;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};

use crate::measurements::Measurement;
use crate::options::Options;
use crate::session::Session;

/// Measures Rootle, alone and beside other collectors.
#[derive(Parser)]
#[command(name = "benches/run")]
struct CommandLine {
    /// What to measure
    #[arg(default_value = "workloads", conflicts_with = "all")]
    measurement: Vec<Measurement>,
    /// Take every measurement
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    match measure_all(CommandLine::parse()) {
        Ok(status) => status,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn measure_all(CommandLine { measurement, all, options }: CommandLine) -> Result<ExitCode> {
    let measurements = if all { Measurement::value_variants() } else { &measurement };
    ensure!(
        !(options.cold && options.write) || measurements == [Measurement::Workloads],
        "the manual has cold figures only for `workloads`"
    );
    let session = Session::new(options)?;
    let mut status = ExitCode::SUCCESS;
    for &measurement in measurements {
        // One failure should not throw away the minutes that the others take.
        if let Err(error) = measure(&session, measurement) {
            eprintln!("error: {measurement}: {error:#}");
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}

fn measure(session: &Session, measurement: Measurement) -> Result<()> {
    let sections = measurement.take(session)?;
    sections.iter().for_each(|section| println!("{}", section.text));
    if session.options.write {
        page::write(session, measurement, &sections)?;
    }
    Ok(())
}
