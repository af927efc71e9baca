//! The tables that `llc` writes for `llvm.gcroot` under `ocaml` and `erlang` give exact roots.

use rootle_tests::{Scratch, Target};

/// With a frame pointer, AArch64 takes offsets from two registers, so that frame is scanned conservatively.
fn output() -> String {
    let fate = if Target::current().architecture() == "aarch64" { "stayed" } else { "moved" };
    format!("3 moved\n4 {fate}\n5 {fate}\n1 moved\n2 moved\n6 moved\n7 stayed")
}

fn compile(scratch: &Scratch, strategy: &str, llc: &str) {
    let triple = format!("{}-linux-gnu", Target::current().architecture());
    let llc = format!("{llc} -mtriple={triple} -relocation-model=pic -filetype=obj");
    scratch.copy("tests/scripted/inputs/frame-tables");
    scratch
        .shell(&format!(
            "sed -i 's/gc \"ocaml\"/gc \"{strategy}\"/' roots.ll; {llc} roots.ll; {llc} varying.ll"
        ))
        .succeeds();
}

fn runs(scratch: &Scratch) {
    scratch.program("program").env("ROOTLE_VERIFY=1").succeeds().is_quiet().prints(&output());
}

#[test]
fn objects_held_only_through_a_table_move() {
    let scratch = Scratch::new();
    scratch
        .copy("tests/scripted/inputs/frame-tables")
        .rootle_cc("--no-escape-analysis -c -fPIC support.c")
        .succeeds();
    for (strategy, llc, link) in [
        ("ocaml", "llc-19 -O2", "-Wl,--gc-sections -s"),
        ("ocaml", "llc-22 -O0", "-static -Wl,--gc-sections"),
        ("erlang", "llc-19 -O0", "-Wl,--gc-sections -s -no-pie"),
        ("erlang", "llc-22 -O2", "-fuse-ld=mold"),
    ] {
        compile(&scratch, strategy, llc);
        scratch.link(&format!("support.o roots.o varying.o {link} -o program")).succeeds();
        runs(&scratch);
        scratch.program("program").stress().succeeds().prints(&output()).collected_and_moved();
    }
}

#[test]
fn a_library_brings_its_tables() {
    let scratch = Scratch::new();
    compile(&scratch, "ocaml", "llc-19");
    scratch.rootle_cc("-shared roots.o varying.o -o libroots.so").succeeds();
    scratch.link("--no-escape-analysis support.c ./libroots.so -o program").succeeds();
    runs(&scratch);
}

#[test]
fn dump_and_check_read_the_tables() {
    let scratch = Scratch::new();
    for strategy in ["ocaml", "erlang"] {
        compile(&scratch, strategy, "llc-19");
        scratch.rootle_cc("--no-escape-analysis support.c roots.o varying.o -o program").succeeds();
        for file in ["roots.o", "program"] {
            scratch.command(&format!("rootle dump {file} -f plain")).succeeds().prints(&format!(
                "plain at 0x..., stack size ...\n  {strategy} at +0x...\n...\n    roots    [cfa-...], [cfa-...]\n...\n\
                 functions        1\nsafepoints       5\nroots            10\n..."
            ));
        }
        scratch
            .command("rootle check roots.ll roots.o")
            .succeeds()
            .prints("roots.ll: sound\nroots.o: sound");
    }
    scratch
        .command("rootle check program")
        .succeeds()
        .prints("...unplaced-roots...\n...\nprogram: sound");
    scratch.shell("sed -i s/uwtable/nounwind/ roots.ll; llc-19 -filetype=obj roots.ll").succeeds();
    scratch.command("rootle check roots.o").run().exits_with(1).prints("...missing-cfi...\n...");
}
