//! The `rootle` command: compiles LLVM IR, C and C++ into programs collected by Rootle.

mod bundle;
mod carried_ir;
mod check;
mod driver;
mod dump;
mod heap;
mod install;
mod link;
mod prelink;
mod replace;
mod safepoints;
mod tools;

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
    /// List whatever in IR or in an ELF file would lose a root or stop a walk
    #[command(
        after_help = "Exit status: 0 if every file is sound, 1 for findings, 2 for an unreadable file."
    )]
    Check(check::Request),
    /// Print every safepoint of an ELF file: function, source line, CFA rule and roots
    Dump(dump::Request),
    /// Print what holds the memory in a heap snapshot, or what has grown between two
    Heap(heap::Request),
    /// Print what a plain `cc` needs to use the header and link the library
    Flags(driver::FlagsRequest),
    /// Put this command, the runtime, the JIT, their headers and the pkg-config and CMake files under a prefix
    Install(install::Request),
    #[command(name = rootle_compiler::resident::COMMAND, hide = true)]
    ForJit { flags: Vec<OsString> },
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Cc { arguments } => driver::cc(arguments),
        Command::Run { arguments } => driver::run(arguments),
        Command::Check(request) => Ok(check::run(&request)),
        Command::Dump(request) => Ok(dump::run(&request)),
        Command::Heap(request) => Ok(heap::run(&request)),
        Command::Flags(request) => driver::flags(&request),
        Command::Install(request) => install::run(&request),
        Command::ForJit { flags } => driver::compile_for_jit(flags),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("rootle: {error:#}");
        ExitCode::FAILURE
    })
}
