//! Random well-typed programs, each run under stress against itself on a heap that never collects.
//!
//! A seed fixes a program and the flags that build it. Programs are LLVM IR as a naive frontend
//! writes it. They have no undefined behaviour and no races, and print one checksum of all they saw.

mod emit;
mod reduce;
mod trial;

use crate::Scratch;
use std::env;
use trial::Trial;

/// Builds and runs the program of this seed, and panics if its runs fail or disagree.
///
/// With `ROOTLE_TEST_REDUCE=1`, a program that fails is first cut down to `reduced.ll`.
pub fn check_seed(seed: u64) {
    let scratch = Scratch::named(&format!("generated-{seed}"));
    let mut random = fastrand::Rng::with_seed(seed);
    let trial = Trial::choose(&scratch, &mut random);
    let program = emit::program(&mut random);
    let Err(failure) = trial.run(&program) else {
        return;
    };
    if env::var_os("ROOTLE_TEST_REDUCE").is_none() {
        panic!("{failure}");
    }
    let fails_alike =
        |program: &str| trial.run(program).is_err_and(|other| other.is_like(&failure));
    let reduced = reduce::reduce(&program, fails_alike);
    scratch.write("original.ll", &program).write("reduced.ll", &reduced);
    panic!("{}", trial.run(&reduced).err().unwrap_or(failure));
}
