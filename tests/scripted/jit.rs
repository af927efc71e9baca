//! Code made at run time: by `librootle_jit.so`, or by hand.

use rootle_tests::{Scratch, checkout, release_folder};

#[test]
fn jit_code_is_walked_while_registered_and_forgotten_afterwards() {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/jit");
    scratch.foreign("gcc", "-c by_hand.c -I/usr/lib/llvm-19/include").succeeds();
    scratch.link("by_hand.o -L/usr/lib/llvm-19/lib -lLLVM-19 -o jit").succeeds();
    scratch
        .program("jit")
        .stress()
        .succeeds()
        .prints("100, moved\n101, moved\n102, moved")
        .collected_and_moved();
}

/// Builds a foreign host of the JIT, with the shared runtime, which links sooner.
pub fn with_host(name: &str, flags: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/jit").copy("examples/jit");
    let compiler = if name.ends_with(".cpp") { "g++" } else { "gcc" };
    let line =
        format!("{name} {} {flags} -rdynamic -lrootle_jit -lrootle -o host", scratch.probe());
    let host = scratch.foreign(compiler, &line).argument("-L").argument(release_folder());
    host.arguments("-Xlinker -rpath -Xlinker").argument(release_folder()).succeeds();
    scratch
}

fn make_ir(scratch: &Scratch, arguments: &str) {
    let line = "clang-19 -O2 -DROOTLE_MANAGED -Xclang -disable-llvm-passes -c -emit-llvm";
    let includes = ["ffi/include", "tests/include"].map(|folder| checkout().join(folder));
    let clang = scratch.command(&format!("{line} {arguments}"));
    includes.iter().fold(clang, |clang, folder| clang.argument("-I").argument(folder)).succeeds();
}

#[test]
fn every_error_leaves_the_jit_usable() {
    let scratch = with_host("errors.c", "");
    let outcome = scratch.program("host").stress().succeeds().is_quiet().collected_and_moved();
    outcome.prints(
        "module is not valid LLVM IR...\nmodule:1:20: error: expected instruction opcode\n...\n\
         module is not valid LLVM IR...\n...\n\
         module is not valid LLVM IR...\n...\n\
         the IR is NULL\n\
         undefined symbol `absent`: ...\n\
         no module defines `f`...\n\
         duplicate symbol `once`: ...\n\
         module:...: in function `stale`: ...\n...\n\
         ...nonsense...\n...\n\
         module: in function `alien`: LLVM cannot compile it: ...\n\
         unknown option `--optimise`...\n\
         `-fsanitize=address` cannot be used with managed code...\n\
         cannot load libno-such-library.so: ...",
    );
}

#[test]
fn modules_share_a_managed_hosts_heap_and_take_their_roots_and_code_away() {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/jit").link("lifetimes.c -lrootle_jit -o host").succeeds();
    let outcome = scratch.program("host").stress().succeeds().collected_and_moved();
    outcome.prints("1\n2\nadded\n3\n4\n5\nremoved\n1\n2\nexit\n3\n4\n5");
    scratch
        .link("-static probe.o -lrootle_jit")
        .fails_with("-lrootle_jit cannot be used with -static");
}

#[test]
fn modules_come_and_go_while_other_threads_collect() {
    let scratch = with_host("threads.c", "-pthread");
    make_ir(&scratch, "resident.c");
    let outcome = scratch.program("host").env("ROOTLE_VERIFY=1").succeeds();
    outcome.prints("done").is_quiet().collected_and_moved();
}

#[test]
fn exceptions_pass_between_modules_and_to_the_host() {
    let scratch = with_host("catcher.cpp", "");
    make_ir(&scratch, "thrower.cpp");
    make_ir(&scratch, "thrower.cpp -DCATCHER -o catcher.bc");
    scratch.program("host").stress().succeeds().prints("110\n10\n110\n10").collected_and_moved();
}

#[test]
fn backtraces_gdb_and_perf_name_the_functions() {
    let scratch = with_host("run.c", "");
    make_ir(&scratch, "-g -O0 named.c");
    let outcome = scratch.program("host -O0 named.bc").env("ROOTLE_PERF_MAP=1").succeeds();
    let outcome = outcome.complains("show_sum at ...named.c:9").complains("main at ...named.c:15");
    let map = format!("/tmp/perf-{}.map", outcome.stdout.split(' ').next().unwrap());
    let functions = std::fs::read_to_string(&map).unwrap();
    std::fs::remove_file(map).unwrap();
    assert!(functions.contains(" show_sum\n") && functions.contains(" main\n"), "{functions}");

    // It would take seconds to read libLLVM's symbols.
    let commands = "-ex 'set auto-solib-add off' -ex start -ex 'sharedlibrary rootle_jit' \
                    -ex 'set breakpoint pending on' -ex 'break show_sum' -ex continue -ex 'backtrace 2' \
                    -ex 'print level' -ex 'print list->next->value'";
    let gdb = format!("gdb -nx -q -batch {commands} --args ./host -O0 named.bc");
    scratch.command(&gdb).succeeds().prints(
        "...\n#0  show_sum (list=...) at named.c:9\n#1 ... main () at named.c:15\n...\n$1 = 3\n$2 = 2",
    );
}

#[test]
fn another_llvms_orc_links_an_object_that_registers_itself() {
    let llvm = "-I/usr/lib/llvm-19/include -L/usr/lib/llvm-19/lib -lLLVM-19";
    let scratch = with_host("own_linker.c", llvm);
    scratch.program("host").stress().succeeds().prints("3\n6\n9").collected_and_moved();
}

#[test]
fn a_program_that_hides_its_runtime_is_refused() {
    let scratch = Scratch::new();
    scratch
        .copy("examples/jit")
        .write("use.c", "int rootle_init(void *);\nvoid *use = rootle_init;");
    let host = scratch.foreign("gcc", "run.c use.c -fuse-ld=gold -o host");
    let host = host.argument(release_folder().join("librootle_jit.so"));
    host.argument(release_folder().join("librootle.a")).arguments("-lm").succeeds();
    let host = scratch.program("host").variable("LD_LIBRARY_PATH", release_folder());
    host.fails_with("does not export all of it");
}
