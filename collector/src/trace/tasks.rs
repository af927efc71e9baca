//! A list that workers go through together.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sync::{AtomicUsize, back_off};

/// Neighbours share cache lines in the side tables, so a worker takes several.
const TAKEN_AT_ONCE: usize = 4;

pub(super) struct Tasks<'a, T> {
    all: &'a [T],
    taken: AtomicUsize,
    done: AtomicUsize,
}

impl<'a, T> Tasks<'a, T> {
    pub fn new(all: &'a [T]) -> Self {
        Self { all, taken: AtomicUsize::new(0), done: AtomicUsize::new(0) }
    }

    /// Runs `work` on those that no other worker has taken.
    pub fn take_part(&self, mut work: impl FnMut(&T)) {
        let next = || self.all.chunks(TAKEN_AT_ONCE).nth(self.taken.fetch_add(1, Relaxed));
        for few in std::iter::from_fn(next) {
            few.iter().for_each(&mut work);
            self.done.fetch_add(few.len(), Release);
        }
    }

    /// Returns once all are done, and what their workers wrote can be read.
    pub fn wait(&self) {
        (0..).take_while(|_| self.done.load(Acquire) < self.all.len()).for_each(back_off);
    }
}
