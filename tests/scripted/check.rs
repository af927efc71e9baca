//! `rootle check` finds a broken example of each kind, and nothing in what is right.

use rootle_tests::{Outcome, Scratch, checkout};
use std::collections::BTreeSet;

const ARCHITECTURES: [&str; 2] = ["x86_64", "aarch64"];

fn inputs() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/check");
    scratch
}

fn check(scratch: &Scratch, files: &str) -> Outcome {
    scratch.command("rootle check").arguments(files).run()
}

/// Each function of `source` is named after the one rule that it breaks.
fn finds_what_the_names_say(scratch: &Scratch, source: &str, checked: &str) -> Outcome {
    let text = String::from_utf8(scratch.read(source)).unwrap();
    let definitions = text.lines().filter(|line| line.starts_with("define"));
    let names =
        definitions.map(|line| line.split(['@']).nth(1).unwrap().split('(').next().unwrap());
    let rules = names.map(|name| (name, name.split('.').next().unwrap()));
    let expected: BTreeSet<_> = rules.filter(|&(_, rule)| rule != "sound").collect();

    let outcome = check(scratch, checked).exits_with(1);
    let findings = outcome.stdout.lines().filter_map(|line| line.split_once(": error: in `"));
    let found = findings
        .map(|(_, it)| (it.split('`').next().unwrap(), it.rsplit(['[', ']']).nth(1).unwrap()));
    assert_eq!(found.collect::<BTreeSet<_>>(), expected, "{outcome}");
    outcome
}

#[track_caller]
fn finds(scratch: &Scratch, file: &str, finding: &str) {
    check(scratch, file)
        .exits_with(1)
        .prints(&format!("...\n...{finding}\n...\n  why:  ...\n  cure: ...\n..."));
}

#[test]
fn what_the_rewrite_cannot_handle_is_found_before_it_runs() {
    finds_what_the_names_say(&inputs(), "before-rewrite.ll", "before-rewrite.ll").prints(
        "...\n...`alloc_unaliased` returns `noalias` [allocator-attributes]\n\
         ...`alloc_pure` claims not to read the heap [allocator-attributes]\n\
         ...`alloc_hidden` claims not to read the heap [allocator-attributes]\n...\nbefore-rewrite.ll: 12 findings",
    );
}

#[test]
fn each_root_that_the_rewrite_loses_is_found() {
    let scratch = inputs();
    for llvm in [19, 22] {
        let rewrite = "-passes=rewrite-statepoints-for-gc after-rewrite.ll -o rewritten.bc";
        scratch.command(&format!("opt-{llvm} {rewrite}")).succeeds();
        finds_what_the_names_say(
            &scratch,
            "after-rewrite.ll",
            &format!("--llvm={llvm} rewritten.bc"),
        );
    }
}

#[test]
fn mistakes_in_statepoints_and_barriers_written_by_hand_are_found() {
    finds_what_the_names_say(&inputs(), "by-hand.ll", "by-hand.ll").prints(
        "by-hand.ll:22: error: in `unrelocated-use.old_value`: the reference %p is held across the call of `rootle_collect` [unrelocated-use]\n...",
    );
}

#[test]
fn references_that_a_module_hides_are_found() {
    let scratch = inputs();
    for llvm in [19, 22] {
        let spell = r"sed 's/\bref\b/ptr addrspace(1)/g' hidden.ll";
        let rewrite =
            format!("opt-{llvm} -passes=inferattrs,rewrite-statepoints-for-gc -o rewritten.bc");
        scratch.shell(&format!("{spell} | {rewrite}")).succeeds();
        finds_what_the_names_say(&scratch, "hidden.ll", &format!("--llvm={llvm} rewritten.bc"))
            .prints("...\n...note: in `sound.only_a_note`: ...[moved-word]\n...");
    }
    finds_what_the_names_say(&scratch, "byte-types.ll", "--llvm=23 byte-types.ll");
}

#[test]
fn nothing_is_found_in_what_rootle_cc_builds() {
    let scratch = Scratch::new();
    for case in ["soundness/cxx.cpp -O2", "soundness/libc.c -O0", "shadow-stack/classic.ll"] {
        for roots in ["statepoints", "slots", "ambiguous"] {
            let source = checkout().join("tests/cases").join(case);
            let build = format!("{} --roots={roots} -fPIC -c", source.display());
            scratch.rootle_cc(&format!("{build} -emit-llvm -o out.bc")).succeeds();
            scratch.rootle_cc(&format!("{build} -o out.o")).succeeds();
            scratch.rootle_cc("out.o -fuse-ld=gold -shared -o out.so").succeeds();
            check(&scratch, "out.bc out.o out.so")
                .exits_with(0)
                .prints("out.bc: sound\nout.o: sound\nout.so: sound");
        }
    }
    scratch.copy("examples/hello.c");
    for build in ["-c -o hello.o", "-c --target=aarch64-linux-gnu -o arm.o"] {
        scratch.command("rootle cc -g hello.c").arguments(build).succeeds();
    }
    scratch.shell("rootle cc hello.o -o hello; rootle cc -shared hello.o -o hello.so; strip hello -o bare; ar rc hello.a hello.o arm.o").succeeds();
    check(&scratch, "hello bare hello.so hello.a")
        .exits_with(0)
        .prints("hello: sound\nbare: sound\nhello.so: sound\nhello.a: sound");
}

/// Compiles `program.ll` to assembly by a pipeline of its own, and returns that.
fn own_pipeline(scratch: &Scratch, architecture: &str) -> String {
    scratch
        .shell(&format!(
            "opt-19 -passes='default<O2>,rewrite-statepoints-for-gc' program.ll -o program.bc
             llc-19 -mtriple={architecture}-linux-gnu -relocation-model=pic -function-sections program.bc -o program.s"
        ))
        .succeeds();
    String::from_utf8(scratch.read("program.s")).unwrap()
}

fn assemble(scratch: &Scratch, architecture: &str, assembly: &str, object: &str) {
    scratch.write("edited.s", assembly);
    scratch
        .command(&format!(
            "llvm-mc-19 -triple={architecture}-linux-gnu -filetype=obj edited.s -o {object}"
        ))
        .succeeds();
}

#[test]
fn broken_objects_of_either_architecture_are_found() {
    let scratch = inputs();
    scratch.copy("examples/hello.ll");
    for architecture in ARCHITECTURES {
        let assembly = own_pipeline(&scratch, architecture);
        assemble(&scratch, architecture, &assembly, "right.o");
        check(&scratch, "program.bc right.o")
            .exits_with(0)
            .prints("program.bc: sound\n...[fragile-section]\n...\nright.o: sound");

        let lines = assembly.lines().filter(|line| !line.contains(".cfi_"));
        assemble(&scratch, architecture, &lines.collect::<Vec<_>>().join("\n"), "broken.o");
        finds(
            &scratch,
            "broken.o",
            "has no call frame information (CFI) in .eh_frame [missing-cfi]",
        );

        scratch
            .command(&format!(
                "llc-19 -mtriple={architecture}-linux-gnu -filetype=obj hello.ll -o broken.o"
            ))
            .succeeds();
        finds(&scratch, "broken.o", "uses the heap, but has no stack maps [not-rewritten]");

        // A location is: kind (3: indirect), 0, size, register, 0, offset.
        let stack_pointer = if architecture == "x86_64" { 7 } else { 31 };
        let (right, slot) = (scratch.read("right.o"), [3, 0, 8, 0, stack_pointer, 0, 0, 0]);
        let start =
            right.windows(8).rposition(|bytes| bytes == slot).expect("a root is on the stack");
        for (field, byte, finding) in [
            (9, 1, "outside its frame, in its caller's [slot-outside-frame]"),
            (11, 0xff, "below its frame [slot-outside-frame]"),
            (2, 4, "a root is 4 bytes wide...[unusable-record]"),
        ] {
            let mut broken = right.clone();
            broken[start + field] = byte;
            scratch.write("broken.o", broken);
            finds(&scratch, "broken.o", finding);
        }

        assemble(
            &scratch,
            architecture,
            &assembly.replacen("__LLVM_StackMaps:", "__LLVM_StackMaps: .quad 2, 0", 1),
            "broken.o",
        );
        finds(&scratch, "broken.o", "has version 2, not 3 [corrupt-section]");
        assemble(
            &scratch,
            architecture,
            &assembly.replacen(".Ltmp0:", ".quad 0\n.Ltmp0:", 1),
            "broken.o",
        );
        finds(&scratch, "broken.o", "does not follow a call [misplaced-record]");
    }
}

#[test]
fn what_linkers_do_to_stack_maps_is_found() {
    let scratch = inputs();
    let architecture = std::env::consts::ARCH;
    assemble(&scratch, architecture, &own_pipeline(&scratch, architecture), "raw.o");
    let runtime = rootle_tests::release_folder().join("librootle.so");
    let link = |flags: &str| {
        scratch
            .command(&format!("cc -B/usr/lib/llvm-19/bin -o linked {flags}"))
            .argument(&runtime)
            .succeeds()
    };
    for linker in ["bfd", "gold", "lld", "mold"] {
        link(&format!("raw.o -fuse-ld={linker} -Wl,--gc-sections"));
        finds(
            &scratch,
            "linked",
            "it holds code from program.ll, but no stack maps [dropped-stack-maps]",
        );
    }
    link("raw.o -pie -fuse-ld=gold");
    finds(&scratch, "linked", "is read-only, and has text relocations [text-relocations]");

    let set_flags = |flags| {
        scratch
            .command(&format!("objcopy --set-section-flags .llvm_stackmaps={flags} raw.o edited.o"))
            .succeeds()
    };
    set_flags("readonly,contents");
    finds(&scratch, "edited.o", "is not loaded into memory [unloaded-stack-maps]");
    set_flags("alloc,load,data,contents");
    link("edited.o -pie");
    check(&scratch, "linked").exits_with(0).prints("linked: sound");
    link("edited.o -shared");
    finds(&scratch, "linked", "finds `main` by its name, at load time [interposable-function]");
    link("edited.o -fuse-ld=lld -Wl,--icf=all");
    finds(&scratch, "linked", "has two stack map records that disagree [records-disagree]");
}

#[test]
fn an_unreadable_file_is_named_with_its_cause() {
    let scratch = inputs();
    let architecture = std::env::consts::ARCH;
    assemble(&scratch, architecture, &own_pipeline(&scratch, architecture), "whole.o");
    assemble(&scratch, "riscv64", "nop", "riscv.o");
    let program = std::fs::read("/bin/ls").unwrap();
    scratch.write("short.o", &scratch.read("whole.o")[..300]).write("stub.o", &program[..20]);
    scratch
        .write("half", &program[..program.len() / 2])
        .write("image.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    scratch
        .write("empty", "")
        .write("notes.txt", "Dear reader,\n")
        .write("short.a", "!<arch>\nwhole.o/");
    for (file, cause) in [
        ("short.o", "truncated"),
        ("stub.o", "truncated"),
        ("half", "truncated"),
        ("short.a", "truncated"),
        ("riscv.o", "an ELF file for Riscv64"),
        ("image.png", "not an ELF file"),
        ("notes.txt", "not an ELF file"),
        ("empty", "is empty"),
        ("absent", "No such file"),
    ] {
        for command in ["check", "dump"] {
            let outcome = scratch.command(&format!("rootle {command} {file}")).run();
            outcome.exits_with(2).complains(&format!("rootle: ...{file}...{cause}")).prints("");
        }
    }
    check(&scratch, "absent program.ll whole.o")
        .exits_with(2)
        .prints("...\nprogram.ll: 1 finding\n...\nwhole.o: sound");
    scratch
        .command("rootle dump program.ll")
        .run()
        .exits_with(2)
        .complains("is LLVM IR, not an ELF file");

    scratch.write("new.c", "void copy(char *to, char *from) { __builtin_memcpy(to, from, 99); }");
    for (flag, file) in [("-S", "new.ll"), ("-c", "new.bc")] {
        scratch.command(&format!("clang-22 -O2 -emit-llvm {flag} new.c")).succeeds();
        check(&scratch, &format!("--llvm=19 {file}"))
            .exits_with(2)
            .complains("too new: LLVM 22 wrote it, and LLVM 19 cannot read it");
    }
}
