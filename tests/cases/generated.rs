//! One test for each seed of the program generator.

use libtest_mimic::Trial;
use rootle_tests::generator;
use std::env;
use std::ops::Range;

const QUICK_SEEDS: Range<u64> = 0..100;

pub fn trials() -> Vec<Trial> {
    let seeds = env::var("ROOTLE_TEST_SEEDS").map_or(QUICK_SEEDS, |range| {
        parse(&range)
            .unwrap_or_else(|| panic!("ROOTLE_TEST_SEEDS is `{range}`, and not like 0..5000"))
    });
    let trial = |seed| {
        Trial::test(format!("generated/{seed}"), move || {
            generator::check_seed(seed);
            Ok(())
        })
    };
    seeds.map(trial).collect()
}

fn parse(range: &str) -> Option<Range<u64>> {
    let (start, end) = range.split_once("..")?;
    Some(start.parse().ok()?..end.parse().ok()?)
}
