//! How far apart the heap profile's samples are.
//!
//! Samples fall at points in the stream of allocated bytes. Each gap is drawn evenly from a half to
//! one and a half periods. That is too irregular to keep step with a loop, and for a site that
//! allocates in stretches it has a twelfth of the variance of exponential gaps.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use crate::address::WORD;
use crate::config::Sampling;
use crate::space::mix;

/// What a sample costs, and each frame of its stack, in nanoseconds as measured on the workloads.
const SAMPLE_COST: u64 = 350;
const FRAME_COST: u64 = 20;
/// The cost is a debt, which one part in so many of the time that passes pays off.
const TIME_PER_COST: u64 = 256;
/// The period doubles with each such amount of debt. All doublings together cost 9 ms.
const DEBT_PER_DOUBLING: u64 = 1_100_000;
const DOUBLINGS: u64 = 8;
const LEAST_PERIOD: u64 = 2 << 10;
/// The first periods are shorter still, by this much a sample, so that a tiny program gets some.
const FIRST_STEP: u64 = 16;

/// What the samplers of all threads share. Relaxed: the counts guard no memory.
pub(crate) struct Dice {
    throws: AtomicU64,
    began: Instant,
    /// When the debt will be paid, in nanoseconds from then.
    paid_at: AtomicU64,
}

/// The way to the next point.
#[derive(Clone, Copy)]
pub(crate) struct Distance {
    pub bytes: usize,
    /// The one that it was drawn with.
    pub period: f64,
}

impl Default for Dice {
    fn default() -> Self {
        Self { throws: AtomicU64::new(0), began: Instant::now(), paid_at: AtomicU64::new(0) }
    }
}

impl Dice {
    /// The distance from a place that is no point, such as the start of a new buffer.
    pub fn throw(&self, sampling: Sampling) -> Distance {
        let (period, uniform) = (self.period(sampling, 0), self.uniform());
        let periods = if uniform < 0.5 { uniform } else { 1.5 - (2.0 - 2.0 * uniform).sqrt() };
        Distance { bytes: (periods * period) as usize, period }
    }

    /// An object of `bytes` has covered the point at `distance`, and its sample has `frames`. Moves
    /// the distance on from its end, and returns how many objects it stands for.
    pub fn hit(
        &self,
        sampling: Sampling,
        distance: &mut Distance,
        bytes: usize,
        frames: usize,
    ) -> f64 {
        let period = self.period(sampling, SAMPLE_COST + FRAME_COST * frames as u64);
        let periods = bytes as f64 / distance.period;
        if periods >= 1.5 {
            // It could not be missed, so it may be left out of the stream.
            if period != distance.period {
                *distance = self.throw(sampling);
            }
            return 1.0;
        }
        while distance.bytes < bytes {
            distance.bytes += ((0.5 + self.uniform()) * period) as usize;
        }
        *distance = Distance { bytes: distance.bytes - bytes, period };
        1.0 / if periods <= 0.5 { periods } else { 1.0 - (1.5 - periods) * (1.5 - periods) / 2.0 }
    }

    /// Adds `cost` to the debt. A period depends only on the past, which keeps the weights unbiased.
    fn period(&self, sampling: Sampling, cost: u64) -> f64 {
        let bytes = match sampling {
            Sampling::Every(..=WORD) => 0,
            Sampling::Every(bytes) => (bytes as u64).min(1 << 48),
            Sampling::Thinning => {
                let now = self.began.elapsed().as_nanos() as u64;
                let debt = self.paid_at.load(Relaxed).saturating_sub(now) / TIME_PER_COST + cost;
                let debt = debt.min(DOUBLINGS * DEBT_PER_DOUBLING);
                self.paid_at.store(now + debt * TIME_PER_COST, Relaxed);
                let doubled = LEAST_PERIOD << (debt / DEBT_PER_DOUBLING);
                let period = doubled + doubled * (debt % DEBT_PER_DOUBLING) / DEBT_PER_DOUBLING;
                let first = FIRST_STEP * (self.throws.load(Relaxed) + 1);
                if first < LEAST_PERIOD { first } else { period }
            }
        };
        bytes as f64
    }

    fn uniform(&self) -> f64 {
        let bits = mix(self.throws.fetch_add(1, Relaxed) + 1) >> 11;
        bits as f64 / (1_u64 << 53) as f64
    }
}
