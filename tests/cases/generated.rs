//! One test for each batch of seeds, of each source of random programs.

use libtest_mimic::Trial;
use rootle_tests::generator::{self, BATCH, csmith, llvm_stress};
use std::env;
use std::ops::Range;

type Check = fn(Range<u64>);

/// The name of each source, and how many seeds of it a usual run takes.
const SOURCES: [(&str, u64, Check); 3] = [
    ("generated", 300, generator::check_seeds),
    ("csmith", 20, csmith::check_seeds),
    ("llvm-stress", 60, llvm_stress::check_seeds),
];

pub fn trials() -> Vec<Trial> {
    let asked = env::var("ROOTLE_TEST_SEEDS").ok().map(|range| {
        parse(&range)
            .unwrap_or_else(|| panic!("ROOTLE_TEST_SEEDS is `{range}`, and not like 0..5000"))
    });
    let of_source = |(name, count, check): (&'static str, u64, Check)| {
        batches(asked.clone().unwrap_or(0..count)).map(move |seeds| {
            Trial::test(format!("{name}/{seeds:?}"), move || {
                check(seeds);
                Ok(())
            })
        })
    };
    let vanishing = Trial::test("generated/allocations-vanish", || {
        generator::check_that_allocations_vanish();
        Ok(())
    });
    SOURCES.into_iter().flat_map(of_source).chain([vanishing]).collect()
}

/// Cuts the range at each multiple of [`BATCH`].
fn batches(Range { start, end }: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    (start / BATCH..end.div_ceil(BATCH))
        .map(move |batch| start.max(batch * BATCH)..end.min((batch + 1) * BATCH))
}

fn parse(range: &str) -> Option<Range<u64>> {
    let (start, end) = range.split_once("..")?;
    Some(start.parse().ok()?..end.parse().ok()?)
}
