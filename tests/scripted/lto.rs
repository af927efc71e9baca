//! With `-flto`, a runtime in C is inlined into generated IR.

use rootle_tests::Scratch;

fn objects() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/lto");
    scratch
        .rootle_cc("-c -g -fPIC -flto=thin runtime.c unused.c generated.ll")
        .succeeds()
        .is_quiet();
    scratch.foreign("gcc", "-c foreign.c").succeeds();
    scratch.command("ar rcs libruntime.a runtime.o unused.o foreign.o").succeeds();
    scratch
}

fn is_inlined(scratch: &Scratch, file: &str) -> bool {
    let code =
        scratch.command(&format!("llvm-objdump-19 --disassemble-symbols=main {file}")).succeeds();
    let code = code.prints("...\n...<show...\n...").stdout;
    !["<prepend", "<value_of", "<rest_of"].iter().any(|call| code.contains(call))
}

fn runs(scratch: &Scratch, output: &str) {
    scratch.program("program").stress().succeeds().prints(output).collected_and_moved();
}

#[test]
fn calls_between_files_are_inlined() {
    let scratch = objects();
    for (inputs, output) in [
        ("-flto generated.ll runtime.c foreign.o", "5050 1"),
        ("generated.o -L. -lruntime", "5050 1"),
        ("-flto generated.o -Wl,--whole-archive,libruntime.a,--no-whole-archive", "unused\n5050 1"),
    ] {
        scratch.link(&format!("{inputs} -o program")).succeeds().is_quiet();
        assert!(is_inlined(&scratch, "program"), "{inputs}");
        runs(&scratch, output);
    }
    scratch
        .rootle_cc("-flto -shared generated.o libruntime.a -o libwhole.so")
        .succeeds()
        .is_quiet();
    assert!(is_inlined(&scratch, "libwhole.so"));
    scratch.link("./libwhole.so -o program").succeeds();
    runs(&scratch, "5050 1");
}

#[test]
fn objects_that_cannot_be_merged_are_linked_as_they_are() {
    let scratch = objects();
    scratch.rootle_cc("-r runtime.o foreign.o -o joined.o").succeeds();
    for inputs in ["-fno-lto generated.o libruntime.a", "-flto generated.o joined.o"] {
        scratch.link(&format!("{inputs} -o program")).succeeds().is_quiet();
        assert!(!is_inlined(&scratch, "program"), "{inputs}");
        runs(&scratch, "5050 1");
    }
    scratch
        .link("generated.o runtime.o runtime.o foreign.o")
        .fails_with("multiple definition of `prepend'");
}
