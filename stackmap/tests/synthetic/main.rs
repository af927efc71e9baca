//! Random stacks with their CFI and stack maps, whose roots are known by construction. Both
//! architectures are tested on any host.

mod cfi;
mod corruption;
mod layout;
mod maps;
mod process;
mod recipe;
mod roots;
mod stack;

use proptest::test_runner::{Config, RngSeed};

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer run, or another one.
fn config() -> Config {
    Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    }
}
