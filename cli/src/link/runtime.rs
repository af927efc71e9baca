//! Finds the runtime libraries and `rootle.h`: in a build tree, under an installation prefix, or
//! inside this command.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::bundle;
use rootle_compiler::Target;

#[derive(Clone, Copy)]
pub enum Library {
    Static,
    Shared,
    Jit,
}

impl Library {
    pub fn find(self, target: Target) -> Result<PathBuf> {
        let name = match self {
            Self::Static => "librootle.a",
            Self::Shared => "librootle.so",
            Self::Jit => "librootle_jit.so",
        };
        let package = if matches!(self, Self::Jit) { "rootle-jit" } else { "rootle-ffi" };
        let folders = library_folders(target)?;
        if let Some(library) = first_file(&folders, name) {
            return Ok(library);
        }
        let flag = match target {
            Target::HOST => String::new(),
            other => format!(" --target {}", other.triple()),
        };
        let places: Vec<_> = folders.iter().map(|f| f.display().to_string()).collect();
        bail!(
            "cannot find {name} for {} in {}: build it with `cargo build --release -p {package}{flag}`, \
             or set ROOTLE_LIBRARY_DIR to its folder",
            target.gnu_triple(),
            places.join(" or "),
        )
    }
}

/// The folder that holds `rootle.h`.
pub fn include_directory() -> Result<PathBuf> {
    let installed = prefix()?.join("include");
    if installed.join("rootle.h").is_file() {
        return Ok(installed);
    }
    let checkout = || Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("ffi");
    let folder = bundle::prefix()?.unwrap_or_else(checkout).join("include");
    ensure!(folder.join("rootle.h").is_file(), "cannot find rootle.h: install Rootle again");
    Ok(folder)
}

fn library_folders(target: Target) -> Result<Vec<PathBuf>> {
    if let Some(folder) = std::env::var_os("ROOTLE_LIBRARY_DIR") {
        return Ok(vec![std::path::absolute(folder)?]);
    }
    let (command, prefix) = (command_folder()?, prefix()?);
    Ok(if target == Target::HOST {
        let mut folders = vec![command, prefix.join("lib")];
        if first_file(&folders, "librootle.a").is_none() {
            // `cargo install --path` bundles nothing if it reuses an earlier build.
            let built = || PathBuf::from(env!("ROOTLE_BUILD_FOLDER"));
            folders.push(bundle::prefix()?.map_or_else(built, |bundle| bundle.join("lib")));
        }
        folders
    } else {
        vec![
            prefix.join(target.triple()).join("release"),
            prefix.join("lib").join(target.gnu_triple()),
        ]
    })
}

fn first_file(folders: &[PathBuf], name: &str) -> Option<PathBuf> {
    let mut paths = folders.iter().map(|folder| folder.join(name));
    paths.find(|path| path.is_file())
}

fn command_folder() -> Result<PathBuf> {
    let mut path = std::env::current_exe().context("cannot tell where `rootle` is")?;
    path.pop();
    Ok(path)
}

/// The folder above the command's: `target` in a build tree.
fn prefix() -> Result<PathBuf> {
    let mut path = command_folder()?;
    path.pop();
    Ok(path)
}
