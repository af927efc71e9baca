//! C programs from Csmith, which must print the same checksum as when clang compiles them.

use super::settings::{Settings, report_fallbacks};
use crate::{Scratch, Target};
use std::ops::Range;
use std::os::unix::process::ExitStatusExt;

/// Csmith's time, and the compilers', grow steeply with these.
const SIZE_LIMITS: &str = "--max-funcs 4 --max-block-depth 3 --max-expr-complexity 6 \
                           --max-array-dim 2 --max-array-len-per-dim 6";
const C_FLAGS: &str = "-w -I/usr/include/csmith";

/// Panics unless the program of each seed prints what clang's build of it does.
pub fn check_seeds(seeds: Range<u64>) {
    let scratch = Scratch::named(&format!("csmith-{}", seeds.start));
    let clang = format!("clang-22 {} {C_FLAGS}", Target::current().clang_flags());
    scratch
        .copy("tests/generated/time_limit.c")
        .command(&format!("{clang} -c time_limit.c"))
        .succeeds();
    seeds.for_each(|seed| check_seed(&scratch, &clang, seed));
}

fn check_seed(scratch: &Scratch, clang: &str, seed: u64) {
    let source = format!("{seed}.c");
    scratch.command(&format!("csmith --seed {seed} {SIZE_LIMITS} --output {source}")).succeeds();
    scratch.command(&format!("{clang} -fuse-ld=gold {source} time_limit.o -o plain")).succeeds();
    let plain = scratch.program("plain").run();
    if plain.status.signal() == Some(libc::SIGPROF) {
        println!("Csmith's program {seed} does not end, so it has no answer");
        return;
    }
    let expected = plain.exits_with(0).prints("checksum = ...").stdout;
    let build = Settings::choose(seed).link(scratch, &format!("{C_FLAGS} {source} -o program"));
    report_fallbacks(&build.succeeds());
    scratch.program("program").succeeds().prints(&expected);
}
