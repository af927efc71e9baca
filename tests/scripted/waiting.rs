//! Blocking calls hold up no collection: from Rust, and with the shared runtime. The cases under
//! `threads/` cover C and C++ with the static one.

use rootle_tests::{Scratch, release_folder};

fn shared_runtime() -> String {
    let folder = release_folder();
    format!("'{0}/librootle.so' '-Wl,-rpath,{0}'", folder.display())
}

fn waits(scratch: &Scratch, arguments: &str, output: &str) {
    scratch.link(&format!("{arguments} -pthread -o program")).succeeds();
    let program = scratch.program("program").env("ROOTLE_VERIFY=1").timeout(30);
    program.succeeds().prints(output).is_quiet().collected_and_moved();
}

#[test]
fn rust_waits_with_every_kind_of_link() {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/waiting").copy("tests/cases/threads/standard-threads.c");
    scratch.command("rustc --edition 2024 --crate-type staticlib waits.rs").succeeds();
    scratch.rootle_cc("-c standard-threads.c").succeeds();
    for runtime in ["", "-static", &shared_runtime()] {
        waits(&scratch, &format!("standard-threads.o libwaits.a {runtime}"), "5");
    }
}

#[test]
fn c_and_cxx_wait_with_the_shared_runtime() {
    let scratch = Scratch::new();
    let runtime = shared_runtime();
    scratch.copy("tests/cases/threads");
    scratch.foreign("gcc", "-shared waits.c -o libwaits.so -Wl,-soname,libwaits.so").succeeds();
    waits(
        &scratch,
        &format!("blocking-calls.c waits.c libwaits.so -Wl,-rpath,. {runtime}"),
        "25 25",
    );
    scratch.command("readelf -d program").succeeds().prints("...\n...librootle.so...\n...");
    scratch.foreign("g++", "-std=c++20 -c standard-threads.cpp -o foreign.o").succeeds();
    waits(&scratch, &format!("standard-threads.c foreign.o -lstdc++ {runtime}"), "9");
}
