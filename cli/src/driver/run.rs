//! `rootle run`.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use super::arguments::{Request, Stage};
use super::build::build;

/// Builds in a temporary folder, runs the program with the arguments after `--`, and returns its status.
pub fn run(mut arguments: Vec<OsString>) -> Result<ExitCode> {
    let separator =
        arguments.iter().position(|argument| argument == "--").unwrap_or(arguments.len());
    let for_program = arguments.split_off(separator);
    let mut request = Request::parse(arguments)?;
    if request.query.is_some() {
        return build(&request).map(|()| ExitCode::SUCCESS);
    }
    ensure!(
        request.stage == Stage::Link && !request.is_shared,
        "`rootle run` needs a whole program: use `rootle cc` for -c, -S, -E or -shared"
    );
    let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
    let name = request
        .inputs()
        .next()
        .and_then(|input| input.path.file_stem())
        .unwrap_or("program".as_ref())
        .to_owned();
    let program =
        std::path::absolute(request.output.get_or_insert_with(|| folder.path().join(name)))?;
    build(&request)?;
    let status = Command::new(&program)
        .args(for_program.iter().skip(1))
        .status()
        .with_context(|| format!("cannot run {}", program.display()))?;
    if let Some(signal) = status.signal() {
        eprintln!("rootle: the program was ended by signal {signal}");
    }
    // As shells report it.
    Ok(ExitCode::from(
        status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
    ))
}
