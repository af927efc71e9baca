//! Under `cargo install`, builds the runtime and the JIT too, for the command to carry inside itself.
//!
//! Cargo installs nothing but executables. A build in a checkout leaves the libraries beside the
//! command, so there this script builds nothing.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SWITCH: &str = "ROOTLE_BUNDLE_RUNTIME";

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed={SWITCH}");
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").ok_or("no package folder")?);
    let scratch = PathBuf::from(env::var_os("OUT_DIR").ok_or("no output folder")?);
    let files =
        if should_bundle(&package) { build_runtime(&package, &scratch)? } else { Vec::new() };

    let (mut table, mut hasher) = (String::new(), DefaultHasher::new());
    for (name, path) in files {
        hasher.write(&fs::read(&path)?);
        table += &format!("({name:?}, include_bytes!({path:?})),");
    }
    println!("cargo::rustc-env=ROOTLE_BUNDLE_HASH={:016x}", hasher.finish());
    let profile_folder = scratch.ancestors().nth(3).ok_or("no profile folder")?;
    println!("cargo::rustc-env=ROOTLE_BUILD_FOLDER={}", profile_folder.display());
    Ok(fs::write(scratch.join("bundle.rs"), format!("&[{table}]"))?)
}

/// Cargo marks the sources that it fetched. For `cargo install --path` only its arguments tell.
fn should_bundle(package: &Path) -> bool {
    if let Some(choice) = env::var_os(SWITCH) {
        return choice != "0";
    }
    let is_fetched = package.ancestors().take(2).any(|folder| folder.join(".cargo-ok").exists());
    let cargo = fs::read(format!("/proc/{}/cmdline", std::os::unix::process::parent_id()));
    is_fetched
        || cargo.is_ok_and(|line| line.split(|&byte| byte == 0).any(|word| word == b"install"))
}

/// Returns each file's name under a prefix, and where it is now.
fn build_runtime(package: &Path, scratch: &Path) -> Result<Vec<(&'static str, PathBuf)>> {
    let manifest = runtime_workspace(package, scratch)?;
    let target = env::var("TARGET")?;
    let mut cargo = Command::new(env::var_os("CARGO").ok_or("no cargo")?);
    cargo.args([
        "build",
        "--release",
        "--package",
        "rootle-ffi",
        "--package",
        "rootle-jit",
        "--target",
        &target,
    ]);
    // The outer build holds the lock on its own folder.
    cargo.arg("--manifest-path").arg(manifest).arg("--target-dir").arg(scratch);
    cargo.env("CARGO_BUILD_BUILD_DIR", scratch);
    if !cargo.status()?.success() {
        return Err("the runtime did not build".into());
    }
    let built = scratch.join(target).join("release");
    Ok(vec![
        ("lib/librootle.a", built.join("librootle.a")),
        ("lib/librootle.so", built.join("librootle.so")),
        ("lib/librootle_jit.so", built.join("librootle_jit.so")),
        ("include/rootle.h", package.join("rootle.h")),
        ("include/rootle_jit.h", package.join("rootle_jit.h")),
    ])
}

/// The manifest of a workspace that can build those packages: the checkout's, or else one made here
/// that takes them from the registry that this package came from.
fn runtime_workspace(package: &Path, scratch: &Path) -> Result<PathBuf> {
    if package.with_file_name("ffi").join("Cargo.toml").exists() {
        for sibling in
            ["ffi", "runtime", "contract", "collector", "stackmap", "unwind", "jit", "compiler"]
        {
            println!("cargo::rerun-if-changed=../{sibling}");
        }
        return Ok(package.with_file_name("Cargo.toml"));
    }
    let version = env::var("CARGO_PKG_VERSION")?;
    // Packages carry no profiles, so these repeat the workspace's.
    let manifest = format!(
        "package = {{ name = 'bundle', edition = '2024' }}\n\
         lib.path = 'empty.rs'\n\
         dependencies.rootle-ffi = '={version}'\n\
         dependencies.rootle-jit = '={version}'\n\
         [workspace]\n\
         [profile.release]\n\
         panic = 'abort'\n\
         codegen-units = 1\n\
         [profile.release.package]\n\
         addr2line.opt-level = 'z'\n\
         cpp_demangle.opt-level = 'z'\n\
         miniz_oxide.opt-level = 's'\n\
         rustc-demangle.opt-level = 'z'\n"
    );
    fs::write(scratch.join("empty.rs"), "")?;
    fs::write(scratch.join("Cargo.toml"), manifest)?;
    Ok(scratch.join("Cargo.toml"))
}
