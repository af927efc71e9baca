//! An installed Rootle works as a new user would use it. `packaging/test` does the same through
//! `cargo install`, which is too slow for here.

use rootle_tests::{Scratch, checkout};

#[test]
fn a_package_builds_ir_a_makefile_and_a_cmake_project() {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/install").copy("examples/hello.ll").copy("examples/jit");
    let prefix = scratch.path("my prefix");
    scratch.command("rootle install --destdir staged --prefix").argument(&prefix).succeeds();
    assert!(!prefix.exists());
    std::fs::rename(scratch.path("staged").join(prefix.strip_prefix("/").unwrap()), &prefix)
        .unwrap();

    scratch
        .command("./try")
        .argument(&prefix)
        .succeeds()
        .prints("The list sums to 5050.\n5050\n5050\n5050\n5050\nThe list sums to 5050.\nThe list sums to 5050.");
    let flags = format!(
        "-I{0}/include {0}/lib/librootle.a ...",
        prefix.display().to_string().replace(' ', "\\ ")
    );
    scratch.shell("'my prefix/bin/rootle' flags --cflags --libs").succeeds().prints(&flags);
    scratch
        .command("readelf -d 'my prefix/lib/librootle.so'")
        .succeeds()
        .prints("...\n...soname: [librootle.so.0]\n...");

    for file in ["my prefix/lib/librootle.so", "main", "build/whole"] {
        let symbols = scratch.command("nm -D --defined-only -j").argument(file).succeeds().stdout;
        // A versioned name is the program's copy of a variable in libc.
        let is_ours = |name: &&str| {
            name.starts_with("rootle_") || name.starts_with("__llvm_mem") || name.contains("@GLIBC")
        };
        assert!(symbols.contains("rootle_alloc"));
        assert_eq!(symbols.lines().find(|name| !is_ours(name)), None, "exported by {file}");
    }
    scratch
        .write("file", "")
        .command("rootle install --prefix file")
        .fails_with("rootle: cannot write ...file/lib");
}

#[test]
fn cargo_links_a_helper_in_rust() {
    let scratch = Scratch::new();
    let manifest = checkout().join("examples/rust-helper/Cargo.toml");
    scratch
        .command("cargo build --quiet --release --locked --target-dir . --manifest-path")
        .argument(manifest)
        .succeeds()
        .is_quiet();
    for stress in ["0", "1"] {
        let program = scratch
            .program("release/rust-helper")
            .variable("ROOTLE_STRESS", stress)
            .env("ROOTLE_VERIFY=1");
        let outcome = program
            .succeeds()
            .prints("the: 3\ncat: 2\nmat: 1\ntables freed: ...\nobjects moved: ...");
        assert!(!outcome.stdout.contains("freed: 0"), "{outcome}");
        assert!(!outcome.stdout.contains("moved: 0"), "{outcome}");
    }
}
