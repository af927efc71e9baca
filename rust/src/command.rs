//! Runs the `rootle` command from a build script.

use std::env;
use std::ffi::OsString;
use std::io::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn cargo_variable(name: &str) -> Result<OsString> {
    env::var_os(name)
        .ok_or_else(|| Error::other(format!("{name} is not set: call this in build.rs")))
}

/// `ROOTLE`, or else the command that was built in this crate's own checkout, or the one on the path.
fn program() -> PathBuf {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
    let built = || {
        let target = env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
        Some(checkout.join(target).join("release/rootle")).filter(|path| path.is_file())
    };
    env::var_os("ROOTLE").map(PathBuf::from).or_else(built).unwrap_or("rootle".into())
}

/// `rootle SUBCOMMAND`, for the machine that cargo builds for.
pub fn rootle(subcommand: &str) -> Result<Command> {
    let mut command = Command::new(program());
    command.args([subcommand, "--target"]).arg(cargo_variable("TARGET")?);
    Ok(command)
}

/// Returns what the command wrote to standard output. Its warnings become cargo's.
pub fn run(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().map_err(|error| {
        let cure = "put it on the PATH, or for rootle set ROOTLE to the command";
        Error::new(error.kind(), format!("cannot run `{name}` ({error}): {cure}"))
    })?;
    let messages = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return Err(Error::other(format!("`{name}` failed:\n{messages}")));
    }
    messages.lines().for_each(|line| println!("cargo::warning={line}"));
    String::from_utf8(output.stdout).map_err(Error::other)
}

/// Where `librootle.a` and `librootle.so` are.
pub fn runtime_folder() -> Result<PathBuf> {
    let flags = run(rootle("flags")?.arg("--libs"))?;
    let (folder, _) = flags
        .split_once("/librootle.a")
        .ok_or_else(|| Error::other("`rootle flags --libs` names no runtime"))?;
    Ok(folder.replace("\\ ", " ").into())
}
