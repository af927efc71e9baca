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
fn copies_that_llc_compiled_are_walked_whichever_is_kept() {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/duplicates");
    scratch.rootle_cc("-c main.c").succeeds();
    for (linkage, comdat) in [("weak", ""), ("linkonce_odr", "comdat")] {
        for (caller, padding) in [("narrow", 1), ("wide", 7)] {
            let script = format!(
                "sed 's/LINKAGE/{linkage}/; s/COMDAT/{comdat}/; s/CALLER/{caller}/; s/PADDING/{padding}/' copy.ll |
                 opt-19 -passes=rewrite-statepoints-for-gc |
                 llc-19 -relocation-model=pic -filetype=obj -o {caller}.o"
            );
            scratch.shell(&script).succeeds();
        }
        for (linker, objects) in
            LINKERS.into_iter().zip(["narrow.o wide.o", "wide.o narrow.o"].repeat(2))
        {
            link_with(&scratch, linker, &format!("main.o {objects} -o program"))
                .succeeds()
                .is_quiet();
            scratch.program("program").stress().succeeds().prints("1 7").collected();
        }
    }
}

#[test]
fn folded_functions_whose_records_disagree_keep_their_values() {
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
        link_with(&scratch, linker, "main.o twins.o -Wl,--icf=all -o program").succeeds();
        let symbols = scratch.command("llvm-nm-19 program").succeeds().stdout;
        let address =
            |name| Some(symbols.lines().find(|line| line.ends_with(name))?.split_once(' ')?.0);
        assert_eq!(address(" keep_reference"), address(" keep_integer"), "{linker} did not fold");
        scratch.program("program").stress().succeeds().prints("55 55").collected_and_moved();
    }
}
