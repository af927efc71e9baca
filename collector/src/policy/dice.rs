//! How far apart the heap profile's samples are.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::address::WORD;
use crate::config::Sampling;
use crate::space::mix;

/// The period starts here, so that a short run gets enough samples.
const FIRST_PERIOD: f64 = 256.0;
/// It doubles with every so many samples.
const SAMPLES_PER_DOUBLING: f64 = 4096.0;
const LAST_PERIOD: f64 = (512 << 10) as f64;

/// What the samplers of all threads share. Relaxed: the counts guard no memory.
#[derive(Default)]
pub(crate) struct Dice {
    throws: AtomicU64,
    samples: AtomicU64,
}

impl Dice {
    pub fn count_sample(&self) {
        self.samples.fetch_add(1, Relaxed);
    }

    /// A period depends only on what came before its wire, so each sample's weight is unbiased.
    pub fn throw(&self, sampling: Sampling) -> Distance {
        let period = match sampling {
            Sampling::Every(bytes) => bytes as f64,
            Sampling::Thinning => {
                let doublings = self.samples.load(Relaxed) as f64 / SAMPLES_PER_DOUBLING;
                (FIRST_PERIOD * libm::exp2(doublings)).min(LAST_PERIOD)
            }
        };
        let bits = mix(self.throws.fetch_add(1, Relaxed).wrapping_add(1)) >> 11;
        let uniform = (bits + 1) as f64 / (1_u64 << 53) as f64;
        // A period of a word or less stands for every object.
        let period = if period > WORD as f64 { period } else { 0.0 };
        let bytes = ((-libm::log(uniform) * period) as usize).min(usize::MAX >> 2);
        Distance { bytes: bytes / WORD * WORD, period }
    }
}

/// How many more bytes are passed over.
#[derive(Clone, Copy)]
pub(crate) struct Distance {
    pub bytes: usize,
    /// The mean that it was drawn with.
    pub period: f64,
}
