//! Random programs: all that is reachable stays intact, and a full collection leaves nothing else.

use std::cell::Cell;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use rootle_collector::Config;

use crate::driver::{Driver, Step};
use crate::rig::{STACK_SLOTS, new_heap};
use crate::species::{self, Scheme, Species};

fn species() -> impl Strategy<Value = Species> {
    let count = || prop_oneof![6 => 0..12_usize, 2 => 12..600_usize, 1 => 900..6000_usize];
    prop_oneof![
        6 => (1..9_usize, any::<u64>()).prop_map(|(words, bitmap)| Species::Plain(words, bitmap)),
        2 => (count(), any::<u64>()).prop_map(|(words, bitmap)| Species::Plain(words + 40, bitmap)),
        3 => (2..=64_usize, count()).prop_map(|(prefix, count)| Species::Array(prefix, count)),
        2 => count().prop_map(Species::Slices),
        1 => count().prop_map(Species::Unions),
        1 => count().prop_map(Species::OpaqueUnions),
    ]
}

fn step(max_fan: usize) -> impl Strategy<Value = Step> {
    let root = || 0..STACK_SLOTS - 2;
    let source = || prop_oneof![9 => root(), 1 => Just(STACK_SLOTS - 1)];
    let pick = || 0..100_000_usize;
    prop_oneof![
        60 => (root(), species()).prop_map(|(root, species)| Step::Allocate { root, species }),
        1 => (root(), 1..max_fan).prop_map(|(root, width)| Step::Fan { root, width }),
        80 => (source(), pick(), source()).prop_map(|(into, pick, root)| Step::Store { into, pick, root }),
        20 => (source(), pick(), root()).prop_map(|(from, pick, root)| Step::Load { from, pick, root }),
        6 => source().prop_map(|root| Step::Clear { root }),
        4 => root().prop_map(|root| Step::Disguise { root }),
        24 => (root(), source(), proptest::option::weighted(0.7, source()))
            .prop_map(|(root, key, value)| Step::Weak { root, key, value }),
        4 => root().prop_map(|root| Step::Pin { root }),
        4 => pick().prop_map(|pick| Step::Unpin { pick }),
        6 => root().prop_map(|root| Step::Handle { root }),
        4 => pick().prop_map(|pick| Step::FreeHandle { pick }),
        8 => source().prop_map(|root| Step::Finalize { root }),
        8 => source().prop_map(|root| Step::Hash { root }),
        6 => Just(Step::Minor),
        4 => Just(Step::Full),
    ]
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.
fn matches_the_model(scheme: Scheme) {
    let short = Some(Duration::from_micros(50));
    for (workers, stress, max_pause) in [
        (1, None, None),
        (4, None, None),
        (1, Some(23), None),
        (4, Some(151), None),
        (1, Some(5), short),
        (2, Some(11), short),
    ] {
        let mut settings =
            ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
        if std::env::var_os("PROPTEST_CASES").is_none() {
            settings.cases = 8;
        }
        if settings.rng_seed == RngSeed::Random {
            settings.rng_seed = RngSeed::Fixed(workers as u64 + stress.unwrap_or(0));
        }
        let (moved, cycles, compactions) = (Cell::new(0), Cell::new(0), Cell::new(0));
        let max_fan = if max_pause.is_some() {
            100
        } else if stress.is_some() {
            900
        } else {
            30_000
        };
        let steps = prop::collection::vec(step(max_fan), 0..600);
        let result = TestRunner::new(settings).run(&steps, |steps| {
            let heap = new_heap(Config {
                workers: Some(workers),
                stress,
                max_pause,
                verify: true,
                tagging: scheme.tagging,
                ..Config::default()
            });
            let mut driver = Driver::new(&heap, scheme, max_pause.is_some());
            // Most full collections would cut a cycle of marking short.
            let is_kept = |(at, step): &(usize, Step)| {
                max_pause.is_none() || at % 8 == 0 || !matches!(step, Step::Full)
            };
            let steps = steps.into_iter().enumerate().filter(is_kept).map(|(_, step)| step);
            steps.chain([Step::Full, Step::Full]).for_each(|step| driver.step(step));
            assert!(driver.thread.stat("collections") >= 2);
            moved.set(moved.get() + driver.thread.stat("objects_moved"));
            cycles.set(cycles.get() + driver.thread.stat("marking_cycles"));
            compactions.set(compactions.get() + driver.thread.stat("compaction_steps"));
            Ok(())
        });
        result.unwrap_or_else(|error| panic!("{workers} workers, stress {stress:?}: {error}"));
        assert!(moved.get() > 0 && (cycles.get() > 0) == max_pause.is_some());
        assert_eq!(compactions.get() > 0, max_pause.is_some());
    }
}

#[test]
fn without_tags() {
    matches_the_model(species::UNTAGGED);
}

#[test]
fn with_tags_in_the_low_bits() {
    matches_the_model(species::LOW_BITS);
}

#[test]
fn with_tags_in_the_top_byte() {
    matches_the_model(species::TOP_BYTE);
}

#[test]
fn with_tags_at_both_ends_and_a_bit_for_immediates() {
    matches_the_model(species::BOTH_ENDS);
}

#[test]
fn with_nan_boxing() {
    matches_the_model(species::NAN_BOXED);
}
