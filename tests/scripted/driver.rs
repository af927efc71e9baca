//! `rootle cc` and `rootle run` as users and build tools call them.

use rootle_tests::{Scratch, release_folder};

const HELLO: &str = "The list sums to 5050.\n";

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/project").copy("tests/include/check.h");
    scratch
}

#[test]
fn make_builds_with_it_and_follows_headers() {
    let scratch = project();
    let make =
        |flags: &str| scratch.command(&format!("make {flags} 'CC=rootle cc' 'CXX=rootle cc'"));
    make("").succeeds().is_quiet();
    scratch.program("program").stress().succeeds().prints("55, moved\n");
    make("--question").succeeds();
    make("--question --what-if=list.h").run().exits_with(1);
}

#[test]
fn cmake_builds_a_program_and_a_library_with_it() {
    let scratch = project();
    let build = "CC='rootle cc' CXX='rootle cc' cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo
                 cmake --build build";
    scratch.shell(build).timeout(180).succeeds().is_quiet();
    scratch.program("build/program").stress().succeeds().prints("55, moved\n");
}

#[test]
fn run_takes_flags_and_passes_on_arguments_and_status() {
    let scratch = project();
    scratch.write("some flags", "\u{feff}-D LENGTH=4\r\n-O3 -g\r\n");
    let flags = "'@some flags' -I . -no-pie -rdynamic -pthread -Wl,-z,now -lm -fuse-ld=gold --llvm=19 \
                 -mllvm -spp-rematerialization-threshold=0";
    let run = scratch.command(&format!("rootle run main.c total.cpp {flags} -- --help 'a b' --"));
    run.stress().run().exits_with(3).prints("10, moved [--help] [a b] [--]\n").is_quiet();
}

#[test]
fn ir_runs_with_only_rusts_llvm_and_cc() {
    let scratch = Scratch::new();
    let script = r#"mkdir bin && ln -s "$(command -v cc)" "$(command -v ld)" bin
        ROOTLE_LLVM_PATH="$(rustc --print sysroot)/lib" PATH="$PWD/bin" "$ROOTLE" run hello.ll"#;
    let run = scratch.copy("examples/hello.ll").shell(script);
    run.variable("ROOTLE", release_folder().join("rootle")).stress().succeeds().prints(HELLO);
}

#[test]
fn files_saved_on_windows_build_under_any_name() {
    let scratch = Scratch::new();
    let saved =
        |text: &[u8]| format!("\u{feff}{}", String::from_utf8_lossy(text).replace('\n', "\r\n"));
    scratch.copy("examples/hello.ll");
    scratch.write("my files/h\u{e9}llo, 1.LL", saved(&scratch.read("hello.ll")));
    scratch.write("my files/$other.c", saved(b"#include <rootle.h>\nrootle_ref global;\n"));
    let build = "'my files/h\u{e9}llo, 1.LL' 'my files/$other.c' -o 'my files/a b'";
    scratch.link(build).succeeds().is_quiet();
    scratch.command("'my files/a b'").stress().succeeds().prints(HELLO).collected_and_moved();
}

#[test]
fn its_own_ir_and_assembly_can_be_compiled_again() {
    let scratch = project();
    scratch.rootle_cc("-S -emit-llvm -DLENGTH=10 main.c").succeeds();
    scratch.rootle_cc("-S total.cpp").succeeds();
    scratch.rootle_cc("main.ll total.s -o program").succeeds();
    scratch.program("program").stress().succeeds().prints("55, moved\n");
}
