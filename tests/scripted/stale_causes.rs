//! What the trap for stale references, and verification, say of a reference that was not declared.

use rootle_tests::Scratch;

#[test]
fn the_place_that_kept_a_stale_reference_is_named() {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/observe").foreign("gcc", "-c foreign_cache.c").succeeds();
    scratch.link("-g causes.c foreign_cache.o -o causes").succeeds();
    let in_objects = [
        (
            "plain",
            "word 1 of the 16-byte object at 0x... holds ..., but bit 1 of its ref_words is not set",
        ),
        (
            "prefix",
            "word 1 of the 24-byte array at 0x..., but bit 1 of its prefix_ref_words is not set",
        ),
        ("far", "word 70 of the 568-byte object at 0x..., but ref_words ends at word 63"),
        ("layout", "at 0x... (\"Box\") holds ..., but its layout does not list byte 8"),
        ("tag", "word 1 of the 16-byte object ... as 0x100..., whose tag the config's tagging"),
    ];
    let elsewhere = [
        ("global", "the global variable foreign_cache holds it, and is no root"),
        ("frame-tag", "a frame holds it as 0x100..., whose tag the config's tagging"),
    ];
    let stressed =
        |mode| scratch.program(&format!("causes {mode}")).env("ROOTLE_STRESS=1000").run();
    for (mode, cause) in in_objects.into_iter().chain(elsewhere) {
        let outcome = stressed(mode).failed();
        let used = format!("the object at {} of 32 bytes, whose byte 13", outcome.stdout.trim());
        let is_sure = !outcome.stderr.contains("rootle_pin");
        outcome.complains(&used).complains(cause).check(is_sure, "expected no other advice");
    }
    stressed("large").failed().complains("followed a pointer").complains("bit 1 of its ref_words");

    // Given a second argument, the program never follows the address, and so is right.
    let verified = |mode| scratch.program(&format!("causes {mode} unused")).env("ROOTLE_VERIFY=1");
    for (mode, cause) in in_objects {
        let outcome = verified(mode).succeeds().collected_and_moved();
        let is_once = outcome.stderr.lines().count() == 1;
        let outcome = outcome.complains("rootle: verification warns at collection 1: ");
        outcome.complains(cause).check(is_once, "expected one warning");
    }
    verified("pinned").succeeds().collected_and_moved().is_quiet();
}
