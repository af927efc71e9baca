//! What `-lrootle_jit` adds to a link.

use std::ffi::OsString;

use anyhow::{Context, Result, ensure};

use super::output::OutputKind;
use super::{Library, LinkJob, linker_option};

/// Where to find the library, now and at run time, if the link asks for it.
pub fn flags(job: &LinkJob, kind: OutputKind) -> Result<Vec<OsString>> {
    let is_asked_for = job.arguments.iter().any(|word| word == "-lrootle_jit")
        || job.arguments.windows(2).any(|words| words == ["-l", "rootle_jit"]);
    if !is_asked_for {
        return Ok(Vec::new());
    }
    ensure!(
        kind != OutputKind::StaticProgram,
        "-lrootle_jit cannot be used with -static, since the JIT loads LLVM: link without it"
    );
    let library = Library::Jit.find(job.target)?;
    let folder = library.parent().context("the JIT library has no folder")?;
    // A module may use the program's own functions and variables.
    let mut flags = vec!["-rdynamic".into(), "-L".into(), folder.into()];
    flags.extend(linker_option("-rpath", folder));
    Ok(flags)
}
