//! At `-O0`, gdb sees managed code as it sees clang's.

use rootle_tests::Scratch;

/// What gdb prints of variables and frames, with addresses left out.
fn session(scratch: &Scratch) -> Vec<String> {
    let gdb = "ROOTLE_STRESS=1 gdb -nx -q -batch -x commands ./program";
    let printed =
        scratch.shell(&format!("{gdb} 2>&1 | sed -E 's/0x[0-9a-f]+/ADDRESS/g'")).succeeds();
    let is_shown = |line: &&str| line.contains(" = ") || line.contains("variables.c:");
    printed.stdout.lines().filter(is_shown).map(str::to_owned).collect()
}

#[test]
fn variables_are_shown_and_set_as_with_clang() {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/debugger").copy("tests/include/check.h");
    scratch
        .shell("clang-19 -g -O0 variables.c $(rootle flags --cflags --libs) -o program")
        .succeeds();
    let expected = session(&scratch);
    for value in ["= {next = ADDRESS, value = 2}", "label", "Value returned is $8 = 1072"] {
        assert!(expected.iter().any(|line| line.contains(value)), "{expected:#?}");
    }
    for llvm in [19, 22, 23] {
        scratch.rootle_cc(&format!("--llvm={llvm} -g -O0 -c variables.c")).succeeds();
        scratch.link("variables.o -o program").succeeds();
        assert_eq!(session(&scratch), expected, "with LLVM {llvm}");
        scratch.program("program").stress().succeeds().collected_and_moved();
    }
}
