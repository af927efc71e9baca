//! Sizes the heap and the nursery, and chooses between minor and full collections. It counts bytes
//! and frames, and time only while the program idles, so that a busy machine does not change the choices.
//!
//! - The *target* is the size that the heap may reach before the next full collection.
//! - The *room* is the part of the target that old objects do not take yet.
//! - The *nursery* is what may be allocated before the next collection. It comes out of the room.
//! - *Work* is the time that a collection takes, given as the bytes that could be traced meanwhile.
//!
//! Each full collection sets the target from the live data. The nursery is then made just big
//! enough that minor collections are cheap beside it. So a program whose objects die young touches
//! little memory, and one whose objects last gets all the room, and only full collections.

mod plateau;
#[cfg(all(test, not(loom)))]
mod tests;

use std::ops::RangeInclusive;
use std::time::Duration;

use self::plateau::Plateau;
use super::share::{Share, geometric_mean};
use super::{FRAME_WORK, Level, Outcome, ROOT_WORK};
use crate::report::{Cause, CollectionKind};

/// The smallest nursery, and the most that each allocating thread adds to it.
const MIN_NURSERY: usize = 1 << 20;
/// The nursery grows until it is this many times the work of a minor collection.
const NURSERY_PER_WORK: usize = 64;
/// A nursery that is too big shrinks by an eighth each time, since survivors come in bursts. One
/// that is bigger than this drops to this size at once.
const LINGERING_NURSERY: usize = 64 << 20;

/// Some roots are found by every collection. With room of this many times that work, big tables of
/// globals, and stacks that cannot be skipped, still take linear time.
const ROOM_PER_ROOT_WORK: usize = 3;

/// A minor collection is not tried unless it would leave this share of the room that a full one would.
const LEAST_ROOM: Share = Share::new(1, 8);

/// The heap may always grow by this much between full collections. With 1.5 MiB the interpreter
/// workload takes 11% longer.
const MIN_GROWTH: usize = 4 << 20;
/// Trades memory for time; see [`growth`]. With this, the workloads take about 1.2 times
/// Boehm's memory.
const GROWTH_SCALE: usize = 48 << 20;

/// With a goal for pauses, the least and the most that it grows, in hundredths of that. Part of the
/// room is used up while a cycle runs.
const PACED_GROWTH: (usize, usize) = (200, 400);
/// Between those, the room is this many times what a cycle sees promoted, so that the marker can rest.
const ROOM_PER_PROMOTED: usize = 3;

/// Live data that falls often rises again. So when it falls, the target stays up to this much
/// higher than it need be: the *slack*. That saves collections and page faults, and does not raise the peak.
const MAX_SLACK: usize = 128 << 20;
/// The slack shrinks by one byte for every so many that are allocated.
const SLACK_LIFETIME: usize = 8;

/// A program that promotes nothing never fills its room, so it would never learn that its old
/// objects have died. Once they take this much, a full collection *checks* them now and then.
const WORTH_CHECKING: usize = 32 << 20;
/// A check comes when this many times their size has been allocated. The period is multiplied by 4
/// whenever they turn out to live, so that checks cost a long run under 1%.
const CHECK_PERIOD: RangeInclusive<usize> = 8..=128;
/// The program counts as idle when collections are this far apart.
const IDLE_GAP: Duration = Duration::from_secs(1);
/// A check also comes after so many seconds of that. This period grows in the same way.
const IDLE_CHECK_PERIOD: RangeInclusive<u64> = 2..=512;

/// The heap's memory after a collection, in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    /// What cannot be allocated again without another collection.
    pub occupied: usize,
    pub resident: usize,
    /// The most that the limit lets mutators fill.
    pub usable: usize,
    /// The room that the program wants, in hundredths of the usual.
    pub growth_percent: usize,
}

/// What mutators get until the next collection, in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub nursery: usize,
    pub target: usize,
}

impl Budget {
    pub const FIRST: Self = Self { nursery: MIN_NURSERY, target: MIN_GROWTH };
}

/// Sizes here include the memory outside the heap that objects own.
pub(crate) struct Sizing {
    target: usize,
    slack: usize,
    /// What the last full collection left.
    live: usize,
    /// What the last collection left.
    old: usize,
    /// The nursery that would make minor collections cheap, whether or not there is room for it.
    wanted_nursery: usize,
    /// The work of finding all the roots, as a full collection must.
    full_root_work: usize,
    allocated_since_full: usize,
    check_period: usize,
    idle_since_full: Duration,
    idle_check_period: u64,
    is_full_cheaper: bool,
    plateau: Plateau,
}

impl Sizing {
    pub fn new() -> Self {
        Self {
            target: Budget::FIRST.target,
            slack: 0,
            live: 0,
            old: 0,
            wanted_nursery: Budget::FIRST.nursery,
            full_root_work: 0,
            allocated_since_full: 0,
            check_period: *CHECK_PERIOD.start(),
            idle_since_full: Duration::ZERO,
            idle_check_period: *IDLE_CHECK_PERIOD.start(),
            is_full_cheaper: false,
            plateau: Plateau::default(),
        }
    }

    /// Chooses the collection that comes `gap` after the last.
    pub fn next_kind(&mut self, gap: Duration) -> CollectionKind {
        if gap >= IDLE_GAP {
            self.idle_since_full += gap;
        }
        let is_full = self.is_full_cheaper || self.is_check_due();
        if is_full { CollectionKind::Full } else { CollectionKind::Minor }
    }

    /// What a thread that took `bytes` in the last cycle adds to the smallest nursery. A busy one
    /// should not be stopped too often, and a thousand idle ones should not hold a gigabyte.
    pub fn nursery_for_thread(bytes: usize) -> usize {
        bytes.saturating_mul(2).min(MIN_NURSERY)
    }

    /// Plans the next cycle. With `copying`, its survivors will need room beside the nursery.
    pub fn plan(&mut self, footprint: Footprint, outcome: &Outcome, copying: bool) -> Budget {
        let old = footprint.occupied.saturating_add(outcome.outside);
        let usable = footprint.usable.saturating_add(outcome.outside);
        let skipped_work = outcome.skipped_frames * (FRAME_WORK + ROOT_WORK);
        let before = if outcome.kind == CollectionKind::Full { 0 } else { self.full_root_work };
        self.full_root_work = before.max(outcome.root_work() + skipped_work);
        let settled_work = if outcome.generational { outcome.settled_root_work() } else { 0 };
        let root_work = outcome.root_work() - settled_work;

        self.allocated_since_full = self.allocated_since_full.saturating_add(outcome.allocated);
        let expired = self.slack.min(outcome.allocated / SLACK_LIFETIME);
        (self.slack, self.target) = (self.slack - expired, self.target - expired);
        if outcome.kind == CollectionKind::Full {
            self.retarget(Footprint { occupied: old, usable, ..footprint }, outcome);
        }
        let target_for_roots = self.live.saturating_add(root_work * ROOM_PER_ROOT_WORK);
        self.target = self.target.max(target_for_roots.min(usable));
        self.old = old;
        let work = outcome.fresh_work() + outcome.dirty + root_work;
        self.resize_nursery(work);

        let copied = Share::new(if copying { outcome.young_small } else { 0 }, outcome.allocated);
        let most = copied.fitting(self.target.saturating_sub(old));
        // Without barriers every collection is a full one, so all the room goes to the nursery.
        let wanted = if outcome.generational { self.wanted_nursery } else { usize::MAX };
        let is_room_short = wanted >= most / 2;
        self.is_full_cheaper =
            is_room_short && !self.is_minor_cheaper(outcome, wanted.min(most), root_work);
        if outcome.kind == CollectionKind::Minor {
            self.plateau.observe(outcome.allocated, work, wanted >= most);
        }
        let nursery = match (self.is_full_cheaper, self.plateau.is_reached) {
            (true, _) => most,
            (false, true) if outcome.generational => MIN_NURSERY,
            (false, _) => wanted.min(most),
        };
        Budget {
            nursery: nursery.max(MIN_NURSERY).max(outcome.nursery_for_threads),
            target: self.target.saturating_sub(outcome.outside),
        }
    }

    pub fn level(&self) -> Level {
        Level { old: self.old, target: self.target, live: self.live }
    }

    /// Sets the target, after a cycle of marking that found `live` bytes, saw so many `promoted`,
    /// and ended in the pause of `minor`.
    pub fn marked(&mut self, footprint: Footprint, minor: &Outcome, live: usize, promoted: usize) {
        let (occupied, usable) = (
            footprint.occupied.saturating_add(minor.outside),
            footprint.usable.saturating_add(minor.outside),
        );
        let usual = growth(live, Share::new(1, 1));
        let percent =
            (ROOM_PER_PROMOTED * promoted / (usual / 100)).clamp(PACED_GROWTH.0, PACED_GROWTH.1);
        let growth_percent = footprint.growth_percent * percent / 100;
        let outcome = Outcome { allocated: 0, survived: live, doomed: 0, ..*minor };
        self.retarget(Footprint { occupied, usable, growth_percent, ..footprint }, &outcome);
        self.old = occupied;
    }

    /// Sets the target, after a full collection that left this.
    fn retarget(&mut self, footprint: Footprint, outcome: &Outcome) {
        let Footprint { occupied: live, usable, resident, growth_percent } = footprint;
        if self.is_check_due() && live > self.old / 2 {
            self.check_period = (self.check_period * 4).min(*CHECK_PERIOD.end());
            self.idle_check_period = (self.idle_check_period * 4).min(*IDLE_CHECK_PERIOD.end());
        } else if live > self.live.saturating_mul(2) {
            self.check_period = *CHECK_PERIOD.start();
            self.idle_check_period = *IDLE_CHECK_PERIOD.start();
        }
        let room_used = self.old.saturating_add(outcome.allocated).saturating_sub(self.live);
        let fill_rate = Share::new(room_used, self.allocated_since_full);
        // Objects that only wait for their finalizers earn no room, or a program that keeps
        // making them would get ever more.
        let lasting = outcome.survived.saturating_sub(outcome.doomed);
        let work = lasting.saturating_add(outcome.outside).saturating_add(self.full_root_work);
        let room = growth(work, fill_rate).saturating_mul(growth_percent) / 100;
        let needed = live.saturating_add(room).min(usable);
        // After a check, or a collection that the program asked for, the memory goes back at once.
        let may_rise_again = outcome.cause == Cause::Allocation && !self.is_check_due();
        let held = self.target.min(resident);
        self.slack = if may_rise_again { held.saturating_sub(needed).min(MAX_SLACK) } else { 0 };
        self.target = needed + self.slack;
        self.live = live;
        (self.allocated_since_full, self.idle_since_full) = (0, Duration::ZERO);
    }

    /// Moves the wanted nursery towards the size that a minor collection of this much `work` calls for.
    fn resize_nursery(&mut self, work: usize) {
        let (now, ideal) = (self.wanted_nursery, work.saturating_mul(NURSERY_PER_WORK));
        if ideal > now {
            self.wanted_nursery = ideal.min(now.saturating_mul(4)).min(self.target);
        } else if ideal < now / 2 {
            let most = (4 * ideal).max(LINGERING_NURSERY);
            self.wanted_nursery = (now - now / 8).clamp(MIN_NURSERY, most);
        }
    }

    /// Whether a minor collection, after a nursery of this size, would do less work for each byte
    /// of room that it leaves than a full one.
    fn is_minor_cheaper(&self, outcome: &Outcome, nursery: usize, root_work: usize) -> bool {
        let young = outcome.young_small + outcome.young_large;
        let survivors = outcome.scaled_to(nursery, young).min(nursery);
        let traced = outcome.scaled_to(nursery, outcome.fresh_work()).min(nursery);
        let dirty = outcome.scaled_to(nursery, outcome.dirty).min(self.old);
        // After a full collection, it is not known how many of its frames were new.
        let new_frames = outcome.scaled_to(nursery, outcome.settled_root_work()).min(2 * traced);
        let minor_work = traced + dirty + root_work + new_frames;
        let full_work = self.live + self.full_root_work;
        let room_after_full = self.target.saturating_sub(self.live);
        let room_after_minor = self.target.saturating_sub(self.old).saturating_sub(survivors);
        room_after_minor > LEAST_ROOM.of(room_after_full)
            && minor_work as u128 * (room_after_full as u128)
                < full_work as u128 * (room_after_minor as u128)
    }

    pub fn is_check_due(&self) -> bool {
        self.old >= WORTH_CHECKING
            && (self.allocated_since_full / self.check_period >= self.old
                || self.idle_since_full.as_secs() >= self.idle_check_period)
    }
}

/// The room that a cycle of marking gives to `live` bytes, if it has seen little promoted.
pub(super) fn paced_room(live: usize, growth_percent: usize) -> usize {
    growth(live, Share::new(1, 1)).saturating_mul(PACED_GROWTH.0 * growth_percent / 100) / 100
}

/// How far the heap may grow before the next full collection, which will do the work of tracing `live` bytes.
/// `fill_rate` is the share of all that is allocated which minor collections do not free.
///
/// The square root of their product is the best trade of memory for time (MemBalancer, OOPSLA
/// 2022). The floor keeps the time spent tracing linear in a growing heap, and the ceiling keeps
/// small programs small.
fn growth(live: usize, fill_rate: Share) -> usize {
    let balanced = geometric_mean(fill_rate.of(live), GROWTH_SCALE);
    balanced.clamp(live / 2, live.saturating_mul(4)).max(MIN_GROWTH)
}
