//! Takes the stack of a sample, in bounded time and room however deep it is.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use rootle_stackmap::Walker;
use rustc_hash::FxHashSet;

use crate::stub::StubFrame;

/// The last address of a stack that was not walked to its end.
pub const CUT_SHORT: usize = 0;

/// So many frames are always walked.
const FREE_FRAMES: usize = 64;
/// Past this depth a call site is listed once, which keeps every function and drops recursion.
const EXACT_FRAMES: usize = 256;
/// Walks go further while they have cost less than this many frames, and one more for each
/// [`NANOSECONDS_PER_FRAME`] that the program has run. That is under 0.5% of its time.
const FIRST_FRAMES: u64 = 1 << 19;
const NANOSECONDS_PER_FRAME: u64 = 2048;

pub struct Allowance {
    began: Instant,
    /// The frames walked past the free ones. Relaxed: it guards no memory.
    spent: AtomicU64,
}

impl Allowance {
    pub fn new() -> Self {
        Self { began: Instant::now(), spent: AtomicU64::new(0) }
    }

    /// The return addresses from `frame`, which is the calling thread's, outwards.
    pub fn walk(&self, walker: &Walker, frame: &StubFrame) -> Vec<usize> {
        let (mut addresses, mut listed) =
            (Vec::with_capacity(2 * FREE_FRAMES), FxHashSet::default());
        let (mut depth, mut latest) = (0, CUT_SHORT);
        let visit = |address: usize| {
            depth += 1;
            if depth == FREE_FRAMES + 1 && self.is_used_up() {
                return false;
            }
            if depth <= EXACT_FRAMES || address != latest && listed.insert(address) {
                addresses.push(address);
            }
            latest = address;
            true
        };
        // SAFETY: these are the caller's own frames.
        if !unsafe { walker.session().follow_calls(&frame.start(), visit) } {
            addresses.push(CUT_SHORT);
        }
        if depth > FREE_FRAMES + 1 {
            self.spent.fetch_add((depth - FREE_FRAMES) as u64, Relaxed);
        }
        addresses
    }

    fn is_used_up(&self) -> bool {
        let earned = self.began.elapsed().as_nanos() as u64 / NANOSECONDS_PER_FRAME;
        self.spent.load(Relaxed) > FIRST_FRAMES + earned
    }
}

/// Lists each call site once, if the stack is mostly recursion.
pub fn fold_recursion(addresses: &mut Vec<usize>) {
    let (mut distinct, mut count) = ([0; FREE_FRAMES], 0);
    // It spares most frames the search, whose branches follow the tree and cannot be predicted.
    let mut recent = [usize::MAX; 61];
    for &address in addresses.iter() {
        let is_recent = std::mem::replace(&mut recent[address % 61], address) == address;
        if !is_recent && !distinct[..count].contains(&address) {
            let Some(place) = distinct.get_mut(count) else { return };
            (*place, count) = (address, count + 1);
        }
    }
    if 3 * count <= 2 * addresses.len() {
        addresses.truncate(count);
        addresses.copy_from_slice(&distinct[..count]);
    }
}
