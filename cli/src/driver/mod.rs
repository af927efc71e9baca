//! The `cc`, `run` and `flags` commands.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use crate::link::{self, LinkJob};
use crate::target::Target;

/// Builds like `cc`.
pub fn cc(arguments: Vec<OsString>) -> Result<ExitCode> {
    link::link(&LinkJob {
        target: Target::HOST,
        output: "a.out".into(),
        arguments,
        cxx: false,
        verbose: false,
    })?;
    Ok(ExitCode::SUCCESS)
}

/// The arguments of `rootle flags`.
#[derive(clap::Args)]
pub struct FlagsRequest {
    /// Flags for compiling foreign code against rootle.h
    #[arg(long, required_unless_present = "libs")]
    cflags: bool,
    /// Flags for linking the runtime
    #[arg(long)]
    libs: bool,
}

/// Prints what a plain `cc` needs.
pub fn flags(request: &FlagsRequest) -> Result<ExitCode> {
    let mut words = Vec::new();
    if request.cflags {
        words.push(format!("-I{}", link::include_directory()?.display()));
    }
    if request.libs {
        words.extend(
            link::library_flags(Target::HOST)?
                .iter()
                .map(|flag| flag.display().to_string()),
        );
    }
    println!("{}", words.join(" "));
    Ok(ExitCode::SUCCESS)
}
