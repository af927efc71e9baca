//! The benchmark command: builds the workloads for Rootle and its peers, runs them, and writes the
//! tables of `docs/performance.md`. It depends on no other crate of the workspace, and uses Rootle
//! through `rootle cc`, as a frontend would.
//!
//! ```sh
//! benches/run workloads --workload lists --peer boehm --rounds 5
//! ```

mod chart;
mod machine;
mod measurements;
mod options;
mod page;
mod pauses;
mod peer;
mod run;
mod session;
mod statistics;
mod table;
mod toolchain;
mod workload;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::measurements::Measurement;
use crate::options::Options;
use crate::session::Session;

fn main() -> ExitCode {
    match measure_all(Options::parse()) {
        Ok(status) => status,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn measure_all(options: Options) -> Result<ExitCode> {
    let session = Session::new(options)?;
    let mut status = ExitCode::SUCCESS;
    for measurement in session.options.measurements() {
        // One failure should not throw away the minutes that the others take.
        if let Err(error) = measure(&session, measurement) {
            eprintln!("error: {measurement}: {error:#}");
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}

fn measure(session: &Session, measurement: Measurement) -> Result<()> {
    let report = measurement.take(session)?;
    println!("{report}");
    if session.options.write {
        page::write(session, measurement, &report)?;
    }
    Ok(())
}
