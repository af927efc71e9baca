//! rustc links with `--gc-sections`, and Rust frames lie between managed ones.

use rootle_tests::{Scratch, release_folder};

#[test]
fn a_program_linked_by_rustc_keeps_every_root() {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/rustc");
    scratch.rootle_cc("-c managed.c").succeeds();
    let probe = scratch.probe();
    let folder = release_folder().display().to_string();
    scratch.command("ar rcs libmanaged.a managed.o").argument(probe).succeeds();
    let shared = format!("-l dylib=rootle -C 'link-arg=-Wl,-rpath,{folder}'");
    // With this flag, rustc gives the C `main` no CFI.
    let aborts = "-C panic=abort -C strip=symbols";
    for runtime in [
        "-l static=rootle".to_owned(),
        format!("-l static=rootle {aborts}"),
        format!("{shared} {aborts}"),
    ] {
        scratch
            .command(
                "rustc --edition 2024 -O main.rs -o program -L . -l static:+whole-archive=managed",
            )
            .arguments(&format!("-L '{folder}' {runtime}"))
            .succeeds();
        scratch.program("program").stress().succeeds().prints("2055").collected_and_moved();
    }
}
