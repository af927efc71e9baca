//! Finds the checkout, and brings its release build up to date once for each test process.

use crate::Target;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The root of the repository.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("tests/ has a parent")
}

pub(crate) fn cargo_target_folder() -> PathBuf {
    checkout().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// The folder that holds `rootle` and the host's libraries, freshly built.
///
/// `ROOTLE_TEST_NO_BUILD=1` takes whatever is there already.
pub fn release_folder() -> PathBuf {
    static BUILT: LazyLock<Result<(), String>> = LazyLock::new(build);
    if let Err(message) = &*BUILT {
        panic!("{message}");
    }
    cargo_target_folder().join("release")
}

fn build() -> Result<(), String> {
    if env::var_os("ROOTLE_TEST_NO_BUILD").is_some() {
        return Ok(());
    }
    run(Command::new("cargo").args(["build", "--release", "--quiet"]))?;
    match Target::current() {
        Target::Host => Ok(()),
        Target::EmulatedAarch64 => run(&mut Command::new(checkout().join("scripts/build-aarch64"))),
    }
}

fn run(command: &mut Command) -> Result<(), String> {
    let output = command
        .current_dir(checkout())
        .output()
        .map_err(|error| format!("cannot start {command:?}: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    Err(format!("{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr)))
}
