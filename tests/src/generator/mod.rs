//! Programs that nobody wrote: from a generator of our own, from Csmith and from `llvm-stress`.
//!
//! A seed fixes a program. Ours are LLVM IR as a naive frontend writes it. They have no undefined
//! behaviour and no races, and print one checksum of all they saw, which must be the same under
//! stress as when plain `llc` compiles them for a heap that never collects.

pub mod csmith;
mod debug_info;
mod emit;
pub mod llvm_stress;
mod reduce;
mod settings;
mod spelling;
mod trial;

use crate::{Scratch, Target};
use settings::Settings;
use spelling::Program;
use std::env;
use std::ops::Range;
use trial::Trial;

/// So many consecutive seeds share their flags, and the cost of starting LLVM and of linking.
pub const BATCH: u64 = 10;

/// Builds and runs the programs of seeds from one batch, and panics if a run fails or disagrees.
///
/// With `ROOTLE_TEST_REDUCE=1`, a program that fails is first cut down.
pub fn check_seeds(seeds: Range<u64>) {
    let scratch = Scratch::named(&format!("generated-{}", seeds.start));
    let trial = Trial { scratch: &scratch, settings: &Settings::choose(seeds.start / BATCH) };
    let without = env::var("ROOTLE_TEST_WITHOUT").unwrap_or_default();
    let without: Vec<_> = without.split_whitespace().collect();
    let architecture = Target::current().architecture();
    let generate = |seed| Program { seed, text: emit::program(seed, architecture, &without) };
    let programs: Vec<_> = seeds.map(generate).collect();
    let failures: Vec<_> = match trial.build(&programs) {
        Ok(()) => {
            programs.iter().filter_map(|it| Some((it, trial.compare_runs(it).err()?))).collect()
        }
        Err(failure) => {
            let alone = programs.iter().filter_map(|it| Some((it, trial.run(it).err()?)));
            let alone: Vec<_> = alone.collect();
            assert!(!alone.is_empty(), "in the batch, but in no seed alone: {failure}");
            alone
        }
    };
    let mut report = String::new();
    for (program, mut failure) in failures {
        if trial.is_fault_of_llvm(program) {
            println!("plain LLVM gets the program of seed {} wrong too", program.seed);
            continue;
        }
        if env::var_os("ROOTLE_TEST_REDUCE").is_some() {
            let run = |text: &str| trial.run(&Program { text: text.into(), ..*program }).err();
            let fails_alike = |text: &str| run(text).is_some_and(|other| other.is_like(&failure));
            failure = run(&reduce::reduce(&program.text, fails_alike)).unwrap_or(failure);
        }
        report += &format!("seed {}: {failure}--- flags: {}\n", program.seed, trial.settings.flags);
    }
    assert!(report.is_empty(), "{report}");
}

/// Panics unless the first programs with temporaries lose allocations in every way that the compiler has.
pub fn check_that_allocations_vanish() {
    const PROGRAMS: usize = 12;
    let scratch = Scratch::named("generated-escape");
    let architecture = Target::current().architecture();
    let programs = (0..).map(|seed| Program {
        seed,
        text: emit::program(seed, architecture, &["Mistake", "TwoFiles"]),
    });
    let mut files = String::new();
    for program in programs.filter(|it| it.text.contains("@.temporaries")).take(PROGRAMS) {
        let name = format!("{}.ll", program.seed);
        scratch.write(&name, &program.modules(spelling::PLAIN_LLVM, false)[0]);
        files += &(name + " ");
    }
    let build =
        scratch.rootle_cc(&format!("--llvm=22 -O2 -c -emit-llvm -Rpass=rootle-escape {files}"));
    let remarks = build.succeeds().stderr;
    for way in ["is kept in registers", "is made only if", "lives in the frame"] {
        assert!(remarks.contains(way), "no object {way}:\n{remarks}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    /// Those of LLVM 23's language reference, less what `docs/testing.md` lists as left out.
    const INSTRUCTIONS: &str = "ret br switch indirectbr invoke callbr resume unreachable fneg add \
        fadd sub fsub mul fmul udiv sdiv fdiv urem srem frem shl lshr ashr and or xor extractelement \
        insertelement shufflevector extractvalue insertvalue alloca load store fence cmpxchg \
        atomicrmw getelementptr trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint \
        ptrtoaddr inttoptr bitcast addrspacecast icmp fcmp phi select freeze call landingpad";
    const TYPES: &str = "i1 i7 i128 i200 b8 b64 b128 half bfloat float double fp128 ptr label token \
        metadata <1 <3 <8 [0 [2 { <{";
    const CONVENTIONS: &str = "ccc anyregcc fastcc preserve_mostcc preserve_allcc preserve_nonecc \
        cxx_fast_tlscc tailcc swiftcc swifttailcc";

    #[test]
    fn every_instruction_type_and_convention_is_written() {
        for (architecture, native) in [
            ("x86_64", "va_arg x86_fp80 coldcc ghccc x86_64_sysvcc win64cc x86_regcallcc"),
            ("aarch64", "aarch64_vector_pcs"),
        ] {
            let all = [INSTRUCTIONS, TYPES, CONVENTIONS, native].join(" ");
            let mut missing: HashSet<_> = all.split(' ').collect();
            let is_complete = (0..2000).any(|seed| {
                let program = Program { seed, text: emit::program(seed, architecture, &[]) };
                let text = program.modules(23, false).concat();
                for line in text.lines().filter(|line| line.starts_with("  ")) {
                    line.split([' ', ',', '(', ')']).for_each(|word| _ = missing.remove(word));
                }
                missing.is_empty()
            });
            assert!(is_complete, "no program for {architecture} has {missing:?}");
        }
    }
}
