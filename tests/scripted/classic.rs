//! `main` calls `bar` calls `foo`, which collects while each caller holds a reference.

use rootle_tests::Scratch;

fn build() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/classic");
    scratch.foreign("gcc", "-c print_roots.c").succeeds();
    scratch.link("-O2 --no-escape-analysis classic.ll print_roots.o -o classic").succeeds();
    scratch
}

/// The slot, object and mark of each line that starts with `source`.
fn roots<'a>(output: &'a str, source: &str) -> Vec<Vec<&'a str>> {
    let lines = output.lines().filter_map(|line| line.strip_prefix(source));
    lines.map(|line| line.split_whitespace().collect()).collect()
}

#[test]
fn both_objects_move_and_both_callers_follow_them() {
    let outcome = build().program("classic").env("ROOTLE_VERIFY=1").succeeds();
    let outcome = outcome.prints("...\n111111 222222").collected_and_moved();
    let roots = roots(&outcome.stdout, "walker:");
    assert_eq!(roots.len(), 4, "two roots before the collection and two after\n{outcome}");
    for (before, after) in roots.iter().zip(&roots[2..]) {
        assert_eq!(before[0], after[0], "the slot stays\n{outcome}");
        assert_ne!(before[1], after[1], "the object moves\n{outcome}");
        assert_eq!(before[2], after[2], "its contents stay\n{outcome}");
    }
}

#[test]
fn gdb_finds_the_same_slots_as_the_walker() {
    let outcome = build().command("gdb -nx -batch -x find_slots.py ./classic").succeeds();
    let found = roots(&outcome.stdout, "gdb:");
    assert_eq!(found.len(), 4, "{outcome}");
    assert_eq!(found, roots(&outcome.stdout, "walker:"), "{outcome}");
}

#[test]
fn no_function_sets_up_a_frame_pointer() {
    let scratch = build();
    for function in ["main", "bar", "foo"] {
        let code = scratch
            .command(&format!("llvm-objdump-19 --disassemble-symbols={function} classic"))
            .succeeds();
        let code = code.prints(&format!("...\n...<{function}>:\n..."));
        let sets_it = |line: &str| line.contains("%rsp, %rbp") || line.contains("x29, sp");
        assert!(!code.stdout.lines().any(sets_it), "{code}");
    }
}
