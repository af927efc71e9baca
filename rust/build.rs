//! Links the runtime that belongs to the `rootle` command.

#[path = "src/command.rs"]
mod command;

use std::env;

fn main() {
    println!("cargo::rerun-if-env-changed=ROOTLE");
    let is_shared = env::var_os("CARGO_FEATURE_SHARED").is_some();
    println!("cargo::rustc-link-lib={}=rootle", if is_shared { "dylib" } else { "static:-bundle" });
    // `cargo check` and `cargo doc` need no runtime, so only the link fails without one.
    if let Err(error) = offer_runtime(is_shared) {
        println!("cargo::warning={}", error.to_string().replace('\n', " "));
        println!("cargo::rerun-if-changed=a file that is missing, so that this is tried again");
    }
}

fn offer_runtime(is_shared: bool) -> std::io::Result<()> {
    let mut folder = command::runtime_folder()?;
    println!("cargo::rerun-if-changed={}", folder.join("librootle.a").display());
    if is_shared {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{}", folder.display());
    } else {
        folder = command::cargo_variable("OUT_DIR")?.into();
        command::run(command::rootle("flags")?.args(["--libs", "--copy-to"]).arg(&folder))?;
    }
    println!("cargo::rustc-link-search=native={}", folder.display());
    Ok(())
}
