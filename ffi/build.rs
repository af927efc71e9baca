//! Gives `librootle.so` its soname and its marks.

use std::io::ErrorKind;
use std::path::PathBuf;

const SONAME: &str = "librootle.so.0";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,{SONAME}");
    // Workers, fork handlers and rebound imports all point into the library.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // The runtime suits a shadow stack, and glibc gives a process none unless every library says so.
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|name| name == "x86_64") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,shstk");
    }

    // The loader looks for the soname, so programs linked against a build tree need it there.
    let scratch = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    if let Some(profile_folder) = scratch.ancestors().nth(3)
        && let Err(error) = std::os::unix::fs::symlink("librootle.so", profile_folder.join(SONAME))
        && error.kind() != ErrorKind::AlreadyExists
    {
        println!("cargo::warning=cannot create the link {SONAME}: {error}");
    }
}
