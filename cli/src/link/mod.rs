//! Finds the runtime and its header, and runs the system's linker driver.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::target::Target;

/// One link, as the user asked for it.
pub struct LinkJob {
    pub target: Target,
    pub output: PathBuf,
    /// Objects, libraries and linker flags (`-l`, `-L`, `-Wl,`, `-shared`, `-static`, `-pie`,
    /// `-fuse-ld=` ...), in the user's order.
    pub arguments: Vec<OsString>,
    /// Whether a C++ source was among the inputs.
    pub cxx: bool,
    /// Whether to print the commands run.
    pub verbose: bool,
}

/// Links `job` with the runtime.
pub fn link(job: &LinkJob) -> Result<()> {
    let driver = match (job.target == Target::HOST, job.cxx) {
        (true, false) => "cc".to_owned(),
        (true, true) => "c++".to_owned(),
        (false, false) => format!("{}-gcc", job.target.gnu_triple()),
        (false, true) => format!("{}-g++", job.target.gnu_triple()),
    };
    let mut command = Command::new(&driver);
    command
        .arg("-o")
        .arg(&job.output)
        .args(&job.arguments)
        .args(library_flags(job.target)?);
    if job.verbose {
        eprintln!("{command:?}");
    }
    let status = command
        .status()
        .with_context(|| format!("cannot run `{driver}` to link"))?;
    ensure!(status.success(), "the link failed");
    Ok(())
}

/// What `rootle flags --libs` prints.
pub fn library_flags(_target: Target) -> Result<Vec<OsString>> {
    let library = std::env::current_exe()?.with_file_name("librootle.a");
    Ok(vec![
        library.into(),
        "-lpthread".into(),
        "-ldl".into(),
        "-lm".into(),
    ])
}

/// The folder that holds `rootle.h`.
pub fn include_directory() -> Result<PathBuf> {
    Ok(Path::new(env!("CARGO_MANIFEST_DIR")).join("../ffi/include"))
}
