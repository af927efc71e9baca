//! Faults made on purpose are named by `ROOTLE_VERIFY`, and code without barriers is no fault.

use rootle_tests::Scratch;

const LLC: &str = "llc-19 -O2 -relocation-model=pic -filetype=obj";

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/verification");
    scratch
}

#[test]
fn a_dropped_root_and_a_stale_derived_pointer_are_named_with_frame_and_slot() {
    let scratch = scratch();
    scratch.command(&format!("{LLC} faults.ll")).succeeds();
    for fault in ["drops_a_root", "leaves_a_derived_pointer"] {
        scratch.rootle_cc(&format!("-DFAULT={fault} call_fault.c faults.o -o program")).succeeds();
        let message = format!("rootle: verification failed...slot at 0x...frame of...{fault}");
        scratch.program("program").stress().fails_with(&message).complains("moved or freed");
        scratch.program("program").env("ROOTLE_VERIFY=1").fails_with(&message);
    }
}

#[test]
fn a_missed_barrier_is_named_with_its_slot() {
    let scratch = scratch();
    scratch.foreign("gcc", "-c plain_store.c").succeeds();
    scratch.rootle_cc("old_to_young.c plain_store.o -o program").succeeds();
    let program = scratch.program("program").env("ROOTLE_VERIFY=1");
    program.fails_with("slot at offset 0 of the 16-byte object...missed its write barrier");
}

#[test]
fn code_without_barriers_gets_full_collections_for_as_long_as_it_is_loaded() {
    let scratch = scratch();
    scratch.command("opt-19 -passes=rewrite-statepoints-for-gc no_barrier.ll -o it.bc").succeeds();
    scratch.command(&format!("{LLC} it.bc")).succeeds();
    scratch.foreign("gcc", "-shared it.o -Wl,-z,notext -o libunmarked.so").succeeds();
    for (objects, minor_collections) in [("it.o", "0"), ("", "3\n0\n3")] {
        scratch.link(&format!("old_to_young.c {objects} -o program")).succeeds();
        let outcome = scratch.program("program").env("ROOTLE_VERIFY=1").succeeds();
        outcome.prints(minor_collections).is_quiet().collected_and_moved();
    }
}
