//! `rootle flags`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::link::{self, Library};
use crate::{prelink, replace};
use rootle_compiler::Target;

/// The arguments of `rootle flags`.
#[derive(clap::Args)]
pub struct FlagsRequest {
    /// Flags for compiling foreign code against rootle.h
    #[arg(long, required_unless_present_any = ["libs", "jit"])]
    cflags: bool,
    /// Flags for linking the runtime
    #[arg(long)]
    libs: bool,
    /// Link a copy of the runtime, made here, that shares no symbol with a Rust program
    #[arg(long, value_name = "FOLDER", requires = "libs")]
    copy_to: Option<PathBuf>,
    /// Only the path of librootle_jit.so, for dlopen
    #[arg(long, conflicts_with_all = ["cflags", "libs"])]
    jit: bool,
    /// The machine to build for, such as aarch64-linux-gnu
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
}

/// Prints what a plain `cc` needs.
pub fn flags(request: &FlagsRequest) -> Result<ExitCode> {
    let target = request.target.as_deref().map_or(Ok(Target::HOST), Target::from_triple)?;
    if request.jit {
        println!("{}", link::Library::Jit.find(target)?.display());
        return Ok(ExitCode::SUCCESS);
    }
    let mut words = Vec::new();
    if request.cflags {
        words.push(format!("-I{}", link::include_directory()?.display()));
    }
    if request.libs {
        let mut library = Library::Static.find(target)?;
        if let Some(folder) = &request.copy_to {
            let archive = prelink::read(&library, target)?;
            library = folder.join("librootle.a");
            replace::write(&library, &archive, 0o644)?;
        }
        words.extend(link::library_flags(library).iter().map(|flag| flag.display().to_string()));
    }
    // As pkg-config does, for Makefiles and `eval`.
    let escaped: Vec<_> = words.iter().map(|word| word.replace(' ', "\\ ")).collect();
    println!("{}", escaped.join(" "));
    Ok(ExitCode::SUCCESS)
}
