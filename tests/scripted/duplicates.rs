//! A function that the linker discards, or folds into another, leaves its stack map records behind.

use crate::linkers::{LINKERS, link_with};
use rootle_tests::Scratch;

fn check_discarded_copy(source: &str) {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/duplicates");
    scratch.write(source, scratch.read("copy.c"));
    // Both frames are small enough for the same instructions, so the copies' calls share offsets.
    for (caller, padding) in [("narrow", 1), ("wide", 7)] {
        scratch
            .rootle_cc(&format!("-c {source} -DCALLER={caller} -DPADDING={padding} -o {caller}.o"))
            .succeeds();
    }
    scratch.rootle_cc("-c main.c").succeeds();
    for linker in LINKERS {
        for objects in ["narrow.o wide.o", "wide.o narrow.o -Wl,--gc-sections"] {
            link_with(&scratch, linker, &format!("main.o {objects} -o program"))
                .succeeds()
                .is_quiet();
            scratch.program("program").stress().succeeds().prints("4 31").collected_and_moved();
        }
    }
}

#[test]
fn a_discarded_comdat_copy_does_not_describe_the_kept_one() {
    check_discarded_copy("copy.cpp");
}

#[test]
fn a_discarded_weak_copy_does_not_describe_the_kept_one() {
    check_discarded_copy("copy.c");
}

#[test]
fn folded_functions_are_right_or_refused_at_start_up() {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/folding");
    scratch.rootle_cc("-c main.c").succeeds();
    let compile = "opt-19 -passes=rewrite-statepoints-for-gc twins.ll |
                   llc-19 -function-sections -relocation-model=pic -filetype=obj -o twins.o";
    scratch.shell(compile).succeeds();
    let code = |function: &str| {
        let copy =
            format!("llvm-objcopy-19 --dump-section .text.{function}=code twins.o /dev/null");
        scratch.command(&copy).succeeds();
        scratch.read("code")
    };
    assert_eq!(code("keep_reference"), code("keep_integer"), "the twins must be foldable");
    // GNU ld cannot fold.
    for linker in ["gold", "lld", "mold"] {
        let link = link_with(&scratch, linker, "main.o twins.o -Wl,--icf=all -o program").run();
        if !link.status.success() {
            link.complains("rootle: ...--icf");
            continue;
        }
        let run = scratch.program("program").stress().run();
        if run.status.success() {
            run.prints("started\n55 55").collected_and_moved();
        } else {
            run.prints("").complains("rootle: ...--icf");
        }
    }
}
