//! Chooses whether a collection's young survivors stay young.
//!
//! Whatever is in use when a collection comes survives it, though most of that is about to die. Once
//! old, it would take room until a full collection, and keep alive all that it is made to point at:
//! every later node of a queue, say. So while the survivors are few, none is promoted. They *age*,
//! and the next collection finds them as it found them this time.

use super::{Memory, Outcome, Share};
use crate::report::{Cause, CollectionKind};

/// Survivors age only while they are at most this share of what was allocated.
const FEW_SURVIVE: Share = Share::new(1, 8);
/// And while the work that is done again for that is at most this share.
const LITTLE_REPEATED: Share = Share::new(1, 32);
/// Promotion lets minor collections forget handles, notes and frames. It comes at this many roots.
const MANY_ROOTS: usize = 16 << 10;
/// After survivors have turned out to last, at most so many collections promote without trying.
const LONGEST_WAIT: u32 = 32;

#[derive(Default)]
pub(crate) struct Aging {
    /// How many collections must still promote.
    wait: u32,
    next_wait: u32,
    /// Whether the last full collection found few young objects alive.
    did_few_survive_full: bool,
}

impl Aging {
    /// Whether the coming collection must be ready to age its survivors.
    pub fn is_possible(
        &self,
        memory: &Memory,
        kind: CollectionKind,
        cause: Cause,
        number: u64,
    ) -> bool {
        match (cause, kind) {
            // Near the limit, every hole is needed.
            _ if memory.used_bytes() > memory.usable_bytes() / 4 * 3 => false,
            (Cause::Stress, CollectionKind::Minor) => number % 5 < 3,
            (Cause::Allocation, CollectionKind::Minor) => self.wait == 0,
            (Cause::Allocation, CollectionKind::Full) => self.did_few_survive_full,
            _ => false,
        }
    }

    /// Decides, once the collection has traced.
    pub fn decide(&mut self, outcome: &Outcome, is_possible: bool) -> bool {
        let little = LITTLE_REPEATED.of(outcome.allocated);
        let is_full = outcome.kind == CollectionKind::Full;
        if is_full {
            self.did_few_survive_full = outcome.young_small <= little;
        }
        if !is_possible || outcome.cause == Cause::Stress {
            self.wait = self.wait.saturating_sub(1);
            return is_possible;
        }
        let repeated = outcome.young_again + outcome.dirty + outcome.settled_root_work();
        if repeated > little || outcome.root_words > MANY_ROOTS {
            self.next_wait = (2 * self.next_wait).clamp(1, LONGEST_WAIT);
            self.wait = self.next_wait;
            return false;
        }
        // No hole between aged objects can be allocated in.
        let ages = outcome.young_small <= FEW_SURVIVE.of(outcome.allocated)
            && outcome.young_blocked <= Share::HALF.of(outcome.allocated);
        if ages && (is_full || outcome.young_again < outcome.young_small / 2) {
            (self.wait, self.next_wait) = (0, self.next_wait / 2);
        }
        ages
    }
}
