//! How `rootle cc` chooses a lowering and an LLVM, and what it does when LLVM fails.

use rootle_tests::{Scratch, checkout, llvm_23_folder};

/// `live` references stay alive over `calls` calls.
fn giant(live: usize, calls: usize) -> String {
    let made = (0..live).map(|index| format!("List v{index} = one();\n"));
    let used = (0..calls).map(|index| format!("use(v{});\n", index % live));
    format!(
        "#include \"check.h\"\nstatic long total;\n\
         NOINLINE List one(void) {{ return cons(1, 0); }}\n\
         NOINLINE void use(List list) {{ total += sum(cons(0, list)); }}\n\
         int main(void) {{\nrootle_init(NULL);\n{}printf(\"%ld\", total);\n}}\n",
        made.chain(used).collect::<String>()
    )
}

#[test]
fn the_stack_map_of_a_giant_function_grows_with_its_calls_alone() {
    let scratch = Scratch::new();
    for (live, calls) in [(100, 100), (1000, 1000), (83, 2000)] {
        scratch.write("giant.c", giant(live, calls));
        scratch.link("giant.c -o giant").succeeds();
        let run = scratch.program("giant").env("ROOTLE_STRESS=50 ROOTLE_VERIFY=1");
        run.succeeds().prints(&calls.to_string()).collected_and_moved();
        let size = scratch.shell("size -A giant | awk '$1 == \"llvm_stackmaps\" { print $2 }'");
        let bytes: usize = size.succeeds().stdout.trim().parse().expect("there is a stack map");
        assert!(bytes < 2000 + 128 * (live + calls), "{bytes} bytes for {live} and {calls}");
    }
}

#[test]
fn debug_information_does_not_make_escape_analysis_fall_back() {
    let scratch = Scratch::new();
    for case in ["closures.c", "rare_paths.c"] {
        scratch.copy(checkout().join("tests/cases/escape").join(case));
        let told = scratch.rootle_cc(&format!("-v -g -O2 -c {case}")).succeeds().stderr;
        assert!(!told.contains("falls back"), "{told}");
    }
}

/// A module of eight functions, of which the sixth has `body`.
fn with_one_odd_function(body: &str) -> String {
    let function = |index| {
        format!(
            "define i64 @f{index}(ptr addrspace(1) %box) noinline {{\n{}\ncall void @rootle_collect()\n\
             %number = load i64, ptr addrspace(1) %box\nret i64 %number\n}}\n",
            if index == 5 { body } else { "" }
        )
    };
    format!("declare void @rootle_collect()\n{}", (0..8).map(function).collect::<String>())
}

#[test]
fn a_function_that_crashes_llvm_alone_falls_back() {
    let scratch = Scratch::new();
    // LLVM crashes as it records a value of no size. A frame with no stack map needs no record.
    let body = "%nothing = load volatile {}, ptr addrspace(1) %box\n\
                call void @rootle_collect() [ \"deopt\"({} %nothing) ]";
    scratch.write("odd.ll", with_one_odd_function(body));
    scratch.write(
        "main.c",
        "#include \"check.h\"\nlong f4(rootle_ref), f5(rootle_ref);\nint main(void) {\nrootle_init(NULL);\n\
         long ROOTLE_GC *box = rootle_alloc(32, 0);\n*box = 21;\nprintf(\"%ld\", f4(box) + f5(box));\n}\n",
    );
    scratch.rootle_cc("-c odd.ll").succeeds().is_quiet();
    let told = scratch.rootle_cc("-v -c odd.ll").succeeds();
    told.complains("odd.ll: LLVM failed on function `f5` (...), so it falls back to");
    scratch.link("main.c odd.o -o odd").succeeds();
    scratch.program("odd").stress().succeeds().prints("42").collected_and_moved();
    let records = scratch.command("rootle dump odd.o").succeeds().stdout;
    assert!(records.contains("f4 at") && !records.contains("f5 at"), "{records}");
}

#[test]
fn a_function_that_llvm_cannot_compile_is_named() {
    let scratch = Scratch::new();
    let foreign = "call i32 @llvm.amdgcn.s.getreg(i32 1)";
    let text = with_one_odd_function(&format!(
        "%id = {foreign}\nstore volatile i32 %id, ptr addrspace(1) %box"
    ));
    scratch.write("odd.ll", text + "declare i32 @llvm.amdgcn.s.getreg(i32)\n");
    let failure = scratch.rootle_cc("-c odd.ll").run().exits_with(1);
    failure.complains("rootle: odd.ll: in function `f5`: LLVM cannot compile it: Cannot select");
}

#[test]
fn an_untested_llvm_is_the_last_choice() {
    let scratch = Scratch::new();
    scratch.copy("examples/hello.ll");
    let link =
        "mkdir future && ln -s \"$0\"/libLLVM.so.23.* future/libLLVM.so.99.1 && ln -s \"$0\"/* . ";
    scratch.shell(&link.replace("$0", &llvm_23_folder().to_string_lossy())).succeeds();
    let with = |path: &str, flags: &str| {
        let command = scratch.command(&format!("rootle cc {flags}"));
        command.variable("ROOTLE_LLVM_PATH", path).variable("LD_LIBRARY_PATH", ".").succeeds()
    };
    assert!(with("future:.", "--version").stdout.contains("LLVM 23 at"));
    assert!(with("future:.", "--llvm=99 --version").stdout.contains("LLVM 99 at"));
    assert!(with("future", "--version").stdout.contains("LLVM 99 at"));
    with("future", "-c hello.ll").is_quiet();
    scratch.link("hello.o -o hello").succeeds();
    scratch.program("hello").env("ROOTLE_STRESS=1000").succeeds().collected_and_moved();
}
