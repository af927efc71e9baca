//! Compiles the managed code with `rootle cc`, and links it and the runtime.

use std::path::Path;
use std::process::Command;

fn rootle(arguments: &[&str]) -> String {
    let output = Command::new("rootle").args(arguments).output().expect("`rootle` is on the path");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("paths are UTF-8")
}

fn main() {
    let object = format!("{}/program.o", std::env::var("OUT_DIR").expect("cargo sets it"));
    rootle(&["cc", "-c", "-g", "src/program.c", "-o", &object]);
    println!("cargo::rerun-if-changed=src/program.c");
    println!("cargo::rustc-link-arg={object}");

    // The first flag is librootle.a. The shared library beside it works with any version of Rust,
    // since it keeps its own copy of the standard library to itself.
    let flags = rootle(&["flags", "--libs"]).replace("\\ ", " ");
    let (folder, _) = flags.split_once("/librootle.a").expect("the flags name the library");
    println!("cargo::rustc-link-arg={}", Path::new(folder).join("librootle.so").display());
    println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
}
