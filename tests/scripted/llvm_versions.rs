//! Objects and IR from LLVM 14, 16, 19 and 22.

use crate::linkers::{LINKERS, link_with};
use rootle_tests::Scratch;

const VERSIONS: [u32; 4] = [14, 16, 19, 22];

/// Runs `command` on a copy of `typed.ll` for each version, which `$v` names.
fn for_each_version(command: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/versions");
    for version in VERSIONS {
        scratch.shell(&format!("v={version}; sed s/NAME/from_$v/ typed.ll | {command}")).succeeds();
    }
    scratch
}

#[test]
fn objects_from_every_version_share_one_stack_on_every_linker() {
    let scratch = for_each_version(
        "opt-$v -passes='default<O2>,rewrite-statepoints-for-gc' -spp-rematerialization-threshold=0 |
         llc-$v -O2 -relocation-model=pic -filetype=obj -o $v.o",
    );
    scratch.rootle_cc("-c main.c").succeeds();
    for linker in LINKERS {
        let arguments = "main.o 14.o 16.o 19.o 22.o -pie -Wl,--gc-sections,-z,text -o program";
        link_with(&scratch, linker, arguments).succeeds().is_quiet();
        scratch.program("program").stress().succeeds().prints("4").collected_and_moved();
    }
}

#[test]
fn bitcode_from_every_version_is_compiled() {
    let scratch = for_each_version("llvm-as-$v -o $v.bc");
    scratch.link("--no-escape-analysis main.c 14.bc 16.bc 19.bc 22.bc -o program").succeeds();
    scratch.program("program").stress().succeeds().prints("4").collected_and_moved();
}

#[test]
fn optimised_ir_from_every_clang_is_compiled() {
    let scratch = Scratch::new();
    scratch.copy("tests/cases/soundness/by-value.c").copy("tests/include/check.h");
    for version in VERSIONS {
        let frontend = format!(
            "clang-{version} -O1 -g -S -emit-llvm -DROOTLE_MANAGED $(rootle flags --cflags) by-value.c"
        );
        scratch.shell(&frontend).succeeds();
        scratch.link("by-value.ll -o program").succeeds().is_quiet();
        scratch.program("program").stress().succeeds().prints("done").collected_and_moved();
    }
}

#[test]
fn functions_whose_maps_the_linker_dropped_lose_no_object() {
    let scratch = for_each_version(
        "opt-$v -passes=rewrite-statepoints-for-gc | llc-$v -relocation-model=pic -filetype=obj -o $v.o",
    );
    scratch.rootle_cc("-c main.c").succeeds();
    let link = "cc main.o {14,16,19,22}.o $(rootle flags --libs) -Wl,--gc-sections -o program";
    scratch.shell(link).succeeds();
    let sections = scratch.command("llvm-readelf-19 --sections program").succeeds();
    assert!(!sections.stdout.contains(".llvm_stackmaps"), "{sections}");
    // With no maps the frames count as foreign, so their objects are pinned and still right.
    scratch.program("program").stress().succeeds().prints("4");
}
