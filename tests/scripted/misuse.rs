//! Each misuse of the C ABI gives one message that names it.

use rootle_tests::Scratch;

const MISUSES: &[(&str, &str)] = &[
    ("early-root", "rootle_add_root was called before rootle_init"),
    ("early-attach", "rootle_thread_attach was called before rootle_init"),
    ("tiny-heap", "max_heap"),
    ("reserved", "reserved fields"),
    ("tagging", "address_mask"),
    ("hook", "rootle_alloc was called from a collection hook...allocate_in_hook"),
    ("hook-jumps", "hook has called longjmp"),
    ("hook-exits", "has ended its thread"),
    ("preempted", "is switching stacks"),
    ("second-config", "only the first call of rootle_init"),
    ("detached", "not attached"),
    ("detached-twice", "rootle_thread_detach...not attached"),
    ("odd-prefix", "rootle_alloc_array...multiple of 8"),
    ("odd-field", "offset 4 is not aligned"),
    ("field-outside", "offset 16 lies outside"),
    ("alignment", "alignment of 64"),
    ("exact-and-ambiguous", "offset 8 is listed twice"),
    ("untraced-owner", "has a trace function can own memory"),
    ("unmatched-update", "has no rootle_update_begin"),
    ("allocation-in-update", "rootle_alloc was called from ... an update"),
    ("null-layout", "NULL for its layout"),
    ("huge-layout", "out of memory"),
    ("null-function", "rootle_blocking was given NULL"),
    ("root-in-heap", "outside the heap"),
    ("not-a-root", "is not a root"),
    ("freed-handle", "has been freed...main...misuse.c:"),
    ("double-free", "freed already"),
    ("not-pinned", "is not pinned"),
    ("not-weak", "not a weak reference"),
    ("not-an-ephemeron", "not an ephemeron"),
    ("finalize-null", "not an object in the heap"),
    ("region", "no rootle_no_collection_begin"),
    ("unregistered-fiber", "call rootle_fiber_register"),
    ("overlapping-fibers", "overlap"),
    ("dropped-fiber", "resumed after rootle_fiber_unregister"),
];

#[test]
fn each_misuse_is_named_once() {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/abi").rootle_cc("-g misuse.c -o misuse").succeeds();
    scratch.program("misuse none").succeeds().is_quiet();
    let says = |misuse: &str, variables: &str, text: &str| {
        let outcome = scratch.program(&format!("misuse {misuse}")).env(variables).fails_with(text);
        let mut lines = outcome.stderr.lines();
        let is_one_message = lines.next().is_some_and(|line| line.starts_with("rootle: "))
            && lines.all(|line| line.starts_with(' ') || line.starts_with("qemu: "));
        outcome.check(is_one_message, "expected one message, beginning `rootle: `");
    };
    MISUSES.iter().for_each(|(misuse, text)| says(misuse, "", text));
    says("full-region", "ROOTLE_MAX_HEAP=1m", "out of memory");
    // The program ignores the result of rootle_init.
    says("none", "ROOTLE_WORKERS=many", "ROOTLE_WORKERS");
}
