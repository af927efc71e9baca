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

#[test]
fn the_runtime_never_calls_the_allocator_of_a_rust_program() {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/rustc");
    scratch.rootle_cc("-c managed.c").succeeds();
    scratch.command("rootle install --prefix prefix").succeeds();
    let passes = || {
        let run = scratch.program("program").stress().succeeds();
        run.prints("2055, with 0 calls").collected_and_moved();
    };
    scratch.command("ar rcs libmanaged.a managed.o").argument(scratch.probe()).succeeds();
    let rustc = "rustc --edition 2024 -O counting.rs";
    for runtime in ["static=rootle", "dylib=rootle -C link-arg=-Wl,-rpath,prefix/lib"] {
        let libraries = format!("-L . -l static:+whole-archive=managed -L prefix/lib -l {runtime}");
        scratch.command(&format!("{rustc} -o program {libraries}")).succeeds();
        passes();
    }
    scratch.command(&format!("{rustc} --crate-type staticlib")).succeeds();
    scratch.link("managed.o libcounting.a -o program").succeeds();
    passes();
}
