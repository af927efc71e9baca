//! The `cc`, `run` and `flags` commands.

mod arguments;
mod build;
mod clang;
mod clang_flags;
mod compression;
mod dropped_qualifier;
mod flags;
mod for_jit;
mod input;
mod remarks;
mod run;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use self::arguments::Request;
pub use self::flags::{FlagsRequest, flags};
pub use self::for_jit::compile_for_jit;
pub use self::run::run;

/// Builds like `cc`.
pub fn cc(arguments: Vec<OsString>) -> Result<ExitCode> {
    build::build(&Request::parse(arguments)?)?;
    Ok(ExitCode::SUCCESS)
}
