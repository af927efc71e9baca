//! Shares tracing work, and detects that it has run out.
//!
//! One counter holds the batches that are queued or being worked on. A worker counts a batch
//! before queueing it, while its own still counts, so the counter reaches zero only when no work
//! exists and none can appear. Workers may join at any time, or never.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_queue::SegQueue;

use crate::sync::{AtomicUsize, back_off};

pub(super) struct SharedWork<B> {
    queue: SegQueue<B>,
    unfinished: AtomicUsize,
    /// Workers without a batch. It is a hint, and orders nothing.
    idle: AtomicUsize,
}

impl<B> SharedWork<B> {
    /// Starts with one unfinished batch: what the first worker holds already.
    pub fn new() -> Self {
        Self { queue: SegQueue::new(), unfinished: AtomicUsize::new(1), idle: AtomicUsize::new(0) }
    }

    /// Whether a worker is waiting with nothing queued for it.
    #[inline]
    pub fn is_wanted(&self) -> bool {
        self.idle.load(Relaxed) > 0 && self.queue.is_empty()
    }

    /// Queues `batch`. The caller must hold an unfinished one.
    pub fn offer(&self, batch: B) {
        // Relaxed: the queue orders this before the taker's `finish`.
        self.unfinished.fetch_add(1, Relaxed);
        self.queue.push(batch);
    }

    /// Says that the caller's batch, and all that it led to, is done.
    pub fn finish(&self) {
        self.unfinished.fetch_sub(1, Release);
    }

    /// Waits for a batch. `None` says that all work is done, and its results are visible.
    pub fn take(&self) -> Option<B> {
        self.idle.fetch_add(1, Relaxed);
        let mut attempts = 0_u32;
        let batch = loop {
            let batch = self.queue.pop();
            if batch.is_some() || self.unfinished.load(Acquire) == 0 {
                break batch;
            }
            back_off(attempts);
            attempts = attempts.saturating_add(1);
        };
        self.idle.fetch_sub(1, Relaxed);
        batch
    }
}
