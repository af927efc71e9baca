//! Gives `librootle_jit.so` its soname, and has it depend on the `librootle.so` beside it.

use std::env;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Command;

const SONAME: &str = "librootle_jit.so.0";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let scratch = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));

    // Cargo cannot link one package's shared library into another's. The linker needs only its name.
    let stand_in = scratch.join("runtime.so");
    let status = Command::new(env::var_os("RUSTC_LINKER").unwrap_or("cc".into()))
        .args(["-shared", "-nostdlib", "-Wl,-soname,librootle.so.0", "-xc", "/dev/null", "-o"])
        .arg(&stand_in)
        .status();
    assert!(status.is_ok_and(|status| status.success()), "cannot link with the C compiler");

    let stand_in = stand_in.display().to_string();
    let soname = format!("-Wl,-soname,{SONAME}");
    // Compiled code and threads' destructors hold addresses in the library.
    let flags = [&soname, "-Wl,-z,nodelete,-rpath,$ORIGIN,--no-as-needed", &stand_in];
    flags.iter().for_each(|flag| println!("cargo::rustc-link-arg-cdylib={flag}"));

    // The loader looks for the soname, so programs linked against a build tree need it there.
    if let Some(link) = scratch.ancestors().nth(3).map(|folder| folder.join(SONAME))
        && let Err(error) = std::os::unix::fs::symlink("librootle_jit.so", link)
        && error.kind() != ErrorKind::AlreadyExists
    {
        println!("cargo::warning=cannot create the link {SONAME}: {error}");
    }
}
