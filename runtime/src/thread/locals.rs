//! Keeps a thread's thread-local references for as long as the thread lives.
//!
//! While it is attached they are exact roots. Once it has detached, it may end and its memory be
//! freed at any moment, so collections read only a copy of its variables, and pin what that holds.

use std::collections::{BTreeMap, BTreeSet};

use super::Thread;
use crate::code::Run;
use crate::linux::thread_end::Lifeline;

/// A record for each thread that has needed one. A collection holds it for reading.
pub struct Locals {
    records: BTreeMap<u64, Record>,
    last_number: u64,
    /// With so many records, all are checked for threads that have ended.
    next_sweep: usize,
}

struct Record {
    lifeline: Lifeline,
    /// Its variables in dynamic TLS, each with the key of its unit.
    runs: Vec<(usize, Run)>,
    /// What its variables held when it detached.
    kept: Vec<usize>,
}

impl Locals {
    pub const fn new() -> Self {
        Self { records: BTreeMap::new(), last_number: 0, next_sweep: 0 }
    }

    /// Adds variables of the calling thread.
    pub fn add_runs(&mut self, thread: &Thread, unit: usize, runs: impl Iterator<Item = Run>) {
        self.record(thread).runs.extend(runs.map(|run| (unit, run)));
    }

    /// Each once, though several units may list an inline variable.
    pub fn runs(&self, thread: &Thread) -> Vec<Run> {
        let runs =
            self.records.get(&thread.locals.get()).into_iter().flat_map(|record| &record.runs);
        runs.map(|&(_, run)| run).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn forget_unit(&mut self, unit: usize) {
        self.records.values_mut().for_each(|record| record.runs.retain(|&(key, _)| key != unit));
    }

    /// Whether [`keep`](Self::keep) may have been given anything for the thread.
    pub fn has_record(thread: &Thread) -> bool {
        thread.locals.get() != 0
    }

    /// Pins what `words` point at, in place of the calling thread's earlier ones, until it ends.
    pub fn keep(&mut self, thread: &Thread, words: Vec<usize>) {
        self.record(thread).kept = words;
    }

    pub fn kept(&self) -> impl Iterator<Item = usize> {
        self.records.values().flat_map(|record| record.kept.iter().copied())
    }

    /// Lets go of what the threads that have ended kept.
    pub fn release_ended(&mut self) {
        self.records.retain(|_, record| record.kept.is_empty() || !record.lifeline.has_ended());
    }

    /// In a forked child, where `survivor` is the only thread, and has a new identity.
    pub fn forget_other_threads(&mut self, survivor: &Thread) {
        self.records.retain(|&number, _| number == survivor.locals.get());
        self.records.values_mut().for_each(|record| record.lifeline = Lifeline::new());
    }

    fn record(&mut self, thread: &Thread) -> &mut Record {
        if !Self::has_record(thread) {
            if self.records.len() >= self.next_sweep {
                self.records.retain(|_, record| !record.lifeline.has_ended());
                self.next_sweep = 2 * self.records.len() + 1;
            }
            self.last_number += 1;
            thread.locals.set(self.last_number);
        }
        let new = || Record { lifeline: Lifeline::new(), runs: Vec::new(), kept: Vec::new() };
        self.records.entry(thread.locals.get()).or_insert_with(new)
    }
}
