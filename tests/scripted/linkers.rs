//! Stack maps and CFI survive every linker, in every kind of output.

use rootle_tests::{Command, Scratch, release_folder};

pub const LINKERS: [&str; 4] = ["bfd", "gold", "lld", "mold"];

/// `rootle cc` with the named linker.
pub fn link_with(scratch: &Scratch, linker: &str, arguments: &str) -> Command {
    // Debian's versioned packages keep `ld.lld` off the path.
    scratch.link(&format!("-fuse-ld={linker} {arguments}")).also_on_path("/usr/lib/llvm-19/bin")
}

/// Compiles `main.o` and `other.o`.
fn objects() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/linkers");
    scratch.rootle_cc("-fPIC -c main.c other.c").succeeds();
    scratch
}

#[track_caller]
fn check_program(scratch: &Scratch) {
    scratch.program("program").stress().succeeds().prints("55 10 336").collected_and_moved();
}

#[track_caller]
fn check_no_text_relocations(scratch: &Scratch, file: &str) {
    let dynamic = scratch.command("llvm-readelf-19 --dynamic").argument(file).succeeds();
    assert!(!dynamic.stdout.contains("TEXTREL"), "{dynamic}");
}

fn check_linker(linker: &str) {
    let scratch = objects();
    let kinds = [
        "-pie",
        "-no-pie",
        "-static",
        "-pie -Wl,-s,--gc-sections",
        "-static -Wl,-s,--gc-sections",
        "-static-pie",
    ];
    // gold cannot make a static PIE.
    for kind in kinds.into_iter().filter(|&kind| (linker, kind) != ("gold", "-static-pie")) {
        let link = link_with(&scratch, linker, &format!("{kind} main.o other.o -o program"));
        let link = link.succeeds();
        // glibc warns of functions that Rust's library names, though the runtime never calls them.
        let mut warnings = link.stderr.lines().filter(|line| line.contains("warning"));
        assert!(warnings.all(|line| line.contains("in statically linked applications")), "{link}");
        check_no_text_relocations(&scratch, "program");
        check_program(&scratch);
    }
    link_with(&scratch, linker, "-shared -Wl,--gc-sections other.o -o libother.so")
        .succeeds()
        .is_quiet();
    check_no_text_relocations(&scratch, "libother.so");
    link_with(&scratch, linker, "main.o ./libother.so -o program").succeeds().is_quiet();
    check_program(&scratch);
}

#[test]
fn gnu_ld_keeps_every_root() {
    check_linker("bfd");
}

#[test]
fn gold_keeps_every_root() {
    check_linker("gold");
}

#[test]
fn lld_keeps_every_root() {
    check_linker("lld");
}

#[test]
fn mold_keeps_every_root() {
    check_linker("mold");
}

#[test]
fn a_program_with_no_eh_frame_hdr_is_walked() {
    let scratch = objects();
    let probe = scratch.probe();
    for kind in ["-pie", "-static"] {
        scratch
            .shell(&format!(
                "cc {kind} main.o other.o {probe} $(rootle flags --libs) -Wl,--no-eh-frame-hdr -o program"
            ))
            .succeeds();
        let segments = scratch.command("llvm-readelf-19 --segments program").succeeds();
        assert!(!segments.stdout.contains("GNU_EH_FRAME"), "{segments}");
        check_program(&scratch);
    }
}

#[test]
fn a_partial_link_keeps_every_root() {
    let scratch = objects();
    scratch.command("ld -r main.o other.o -o both.o").succeeds();
    scratch.link("both.o -Wl,--gc-sections -o program").succeeds();
    check_program(&scratch);
}

#[test]
fn the_maps_of_many_objects_are_all_found() {
    const OBJECTS: usize = 20;
    let scratch = Scratch::new();
    // Each function has a frame of its own size, so one object's record cannot stand in for another's.
    for index in 0..OBJECTS {
        let (next, words) = (index + 1, 2 * index + 1);
        let source = format!(
            "declare ptr addrspace(1) @rootle_alloc(i64, i64)
             declare i64 @link{next}(ptr)
             define i64 @link{index}(ptr %unused) {{
               %padding = alloca [{words} x i64]
               %object = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
               store i64 {next}, ptr addrspace(1) %object
               %rest = call i64 @link{next}(ptr %padding)
               %own = load i64, ptr addrspace(1) %object
               %sum = add i64 %own, %rest
               ret i64 %sum
             }}"
        );
        scratch.write(&format!("link{index}.ll"), source);
    }
    let main = format!(
        r#"#include "check.h"
           long link0(void *);
           long link{OBJECTS}(void *unused) {{ rootle_collect(); return 0; }}
           int main(void) {{ rootle_init(NULL); printf("%ld\n", link0(NULL)); }}"#
    );
    scratch.write("main.c", main);
    scratch
        .shell("rootle cc --no-escape-analysis -c link*.ll && ar rcs libchain.a link1?.o")
        .succeeds();
    let loose: String = (0..10).rev().map(|index| format!("link{index}.o ")).collect();
    scratch.link(&format!("main.c {loose} -L. -lchain -Wl,--gc-sections -o program")).succeeds();
    scratch.program("program").stress().succeeds().prints("210").collected_and_moved();
}

#[test]
fn the_runtime_costs_a_program_no_shadow_stack_mark() {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/linkers");
    scratch.rootle_cc("-fcf-protection -c main.c other.c").succeeds();
    let notes = |file: &std::path::Path| scratch.command("readelf -n").argument(file).succeeds();
    notes("main.o".as_ref()).prints("...\n...x86 feature: IBT, SHSTK\n...");
    notes(&release_folder().join("librootle.so")).prints("...\n...x86 feature: SHSTK\n...");
    // Debian 12's own start files have no mark, so ask the linker who lacks it.
    let link = scratch.rootle_cc("-Wl,-z,cet-report=warning main.o other.o -o program").succeeds();
    let mut runtime = link.stderr.lines().filter(|line| line.contains("librootle")).peekable();
    assert!(runtime.peek().is_some() && !runtime.any(|line| line.contains("SHSTK")), "{link}");
    scratch.program("program").stress().succeeds().prints("55 10 336");
}
