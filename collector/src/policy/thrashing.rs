//! Says when to give up on a heap that creeps towards its limit.
//!
//! Each full collection there wins a little less than the last, so a slow leak would run hundreds
//! before an allocation really failed. A program whose live data stays level may go on.

use super::share::Share;
use super::sizing::Footprint;

/// Less room than this share of the limit is too little to work in.
const LITTLE_ROOM: Share = Share::new(1, 64);
/// So many full collections may leave that little, each with more live data than any before.
const MAX_STRIKES: u32 = 2;

#[derive(Default)]
pub(crate) struct Thrashing {
    strikes: u32,
    most_live: usize,
}

impl Thrashing {
    /// Takes in a full collection that found `live` bytes. Returns whether memory counts as having run out.
    pub fn is_hopeless_after(&mut self, footprint: Footprint, live: usize) -> bool {
        let room = footprint.usable.saturating_sub(footprint.occupied);
        let little = LITTLE_ROOM.of(footprint.usable);
        if room >= 2 * little {
            *self = Self::default();
        } else if room < little && live > self.most_live {
            (self.strikes, self.most_live) = (self.strikes + 1, live);
        }
        let is_hopeless = self.strikes > MAX_STRIKES;
        if is_hopeless {
            self.strikes = 0;
        }
        is_hopeless
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    /// Which of the collections that leave these many thousandths of the limit live is given up at.
    fn gives_up_at(live: impl IntoIterator<Item = usize>) -> Option<usize> {
        let mut thrashing = Thrashing::default();
        let footprint =
            |occupied| Footprint { occupied, resident: 1000, usable: 1000, growth_percent: 100 };
        live.into_iter().position(|live| thrashing.is_hopeless_after(footprint(live), live))
    }

    #[test]
    fn only_a_heap_that_is_nearly_full_and_keeps_growing_is_given_up() {
        assert_eq!(gives_up_at(990..1000), Some(2));
        assert_eq!(gives_up_at(500..980), None);
        assert_eq!(gives_up_at([995, 994].repeat(100)), None);
        assert_eq!(gives_up_at([990, 991, 900].repeat(100)), None);
    }
}
