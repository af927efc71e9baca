//! How workers agree on where an object goes.
//!
//! A worker claims the header, then either copies the object and publishes the new place, or
//! marks it where it is and puts the header back. The others wait for one or the other. Both
//! endings release, and every read acquires, so whoever learns the outcome also sees the copy or
//! the mark.

use std::sync::atomic::{AtomicU64, Ordering};

use super::Header;
use crate::sync::{RawAtomic, back_off};

pub(crate) enum Claim {
    /// The caller decides, and must then call [`settle`]. This is the header as it was.
    Won(Header),
    /// The object has moved to this offset in the heap.
    Moved(usize),
}

/// Claims the object, or finds where it went. A lone worker, not `SHARED`, writes nothing.
#[inline(always)]
pub(crate) fn claim<const SHARED: bool>(word: &AtomicU64) -> Claim {
    let mut attempts = 0;
    loop {
        if let Some(claim) = try_claim::<SHARED>(word, |_| true) {
            return claim;
        }
        back_off(attempts);
        attempts += 1;
    }
}

/// As [`claim`], but gives up if another worker is deciding, or if the header is not `wanted`.
#[inline(always)]
pub(crate) fn try_claim<const SHARED: bool>(
    word: &AtomicU64,
    wanted: impl Fn(Header) -> bool,
) -> Option<Claim> {
    let header = Header(word.get(Ordering::Acquire));
    if header.has(Header::FORWARDED) {
        return Some(Claim::Moved(header.redirection()));
    }
    let take =
        || !header.has(Header::CLAIMED) && word.replace(header.0, header.0 | Header::CLAIMED);
    (wanted(header) && (!SHARED || take())).then_some(Claim::Won(header))
}

/// Ends a claim, leaving `header`: the old one, or one that forwards.
#[inline(always)]
pub(crate) fn settle(word: &AtomicU64, header: Header) {
    word.set(header.0, Ordering::Release);
}
