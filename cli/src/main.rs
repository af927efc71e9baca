//! The `rootle` command: compiles LLVM IR, C and C++ into programs collected by Rootle.
//!
//! This is the only crate that touches libLLVM, which it loads at run time.

mod compile;
mod driver;
mod link;
mod llvm;
mod target;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

/// A precise, moving garbage collector for LLVM frontends.
#[derive(Parser)]
#[command(name = "rootle", version)]
enum Command {
    /// Build like `cc`, compiling .ll, .bc, .c and .cpp inputs as managed code
    #[command(disable_help_flag = true)]
    Cc {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Build into a temporary folder and run: rootle run INPUT... [-- ARGS]
    #[command(disable_help_flag = true)]
    Run {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Print what a plain `cc` needs to use the header and link the library
    Flags(driver::FlagsRequest),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Cc { arguments } => driver::cc(arguments),
        Command::Run { arguments } => driver::run(arguments),
        Command::Flags(request) => driver::flags(&request),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("rootle: {error:#}");
        ExitCode::FAILURE
    })
}
