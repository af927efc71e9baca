//! Sizes the heap and the nursery, and chooses between minor and full collections. It counts bytes
//! and frames, not time, so that a program collects the same way on a busy machine.
//!
//! Each full collection sets a target for the whole heap. The nursery takes as much of the room
//! under it as its survivors call for, so a program whose objects die young touches little memory,
//! and one whose objects do not gets all the room, and then only full collections.

use super::{Memory, Outcome};
use crate::report::{Cause, CollectionKind};

/// For each allocating thread. A program that allocates little never touches more.
const MIN_NURSERY: usize = 1 << 20;
/// The nursery grows while a minor collection's work is more than this share of it.
const WORK_SHARE: usize = 64;
/// It shrinks slowly, since survivors come in bursts, but only from this size down.
const LINGERING_NURSERY: usize = 64 << 20;
/// Stepping a frame, reading a root, and stopping and waking a thread each take about as long as
/// tracing this many bytes.
const FRAME_BYTES: usize = 24;
const ROOT_BYTES: usize = 8;
const THREAD_BYTES: usize = 8 << 10;
/// A minor collection must leave this share of the room that a full one would.
const LEAST_ROOM_SHARE: usize = 8;

/// The heap may always grow by this much between full collections. With 1.5 MiB the interpreter
/// workload takes 11% longer.
const MIN_GROWTH: usize = 4 << 20;
/// Trades memory for time; see [`growth`]. With this, the workloads take about 1.5 times
/// Boehm's memory.
const GROWTH_SCALE: usize = 96 << 20;

/// The heap may always grow by this many times the work of finding the roots.
const ROOT_ROOM: usize = 3;

/// Live data that falls often rises again, so up to this much of the memory is not given back at
/// once. It costs nothing more at the peak, and saves collections and page faults.
const MAX_SLACK: usize = 128 << 20;
/// A byte of it goes for every so many that are allocated.
const SLACK_LIFETIME: usize = 8;

/// Old objects that take less than this are not worth a full collection only to see if they live.
const WORTH_CHECKING: usize = 32 << 20;
/// They are checked after this many times their size has been allocated. The period is multiplied
/// by 4 whenever they turn out to live, so that checking costs a long run under 1%.
const CHECK_PERIOD: std::ops::RangeInclusive<usize> = 8..=128;

pub(crate) struct Sizing {
    /// What old and young objects together may take.
    target: usize,
    /// The part of it that is only there because the live data was larger a moment ago.
    slack: usize,
    /// What the last full collection left.
    live: usize,
    /// What the last collection left.
    old: usize,
    /// The nursery that the survivors call for, whether or not there is room for it.
    wanted: usize,
    allocated_since_full: usize,
    check_period: usize,
    is_full_due: bool,
}

impl Sizing {
    pub fn new(memory: &mut Memory) -> Self {
        memory.start_cycle(MIN_NURSERY, MIN_GROWTH);
        Self {
            target: MIN_GROWTH,
            slack: 0,
            live: 0,
            old: 0,
            wanted: MIN_NURSERY,
            allocated_since_full: 0,
            check_period: *CHECK_PERIOD.start(),
            is_full_due: false,
        }
    }

    pub fn is_full_due(&self) -> bool {
        self.is_full_due
    }

    /// Plans the next cycle. With `copying`, its survivors will need room beside the nursery.
    pub fn update(&mut self, memory: &mut Memory, outcome: &Outcome, copying: bool) {
        let old = memory.occupied_bytes().saturating_add(outcome.outside);
        let roots = outcome.frames * FRAME_BYTES
            + outcome.root_words * ROOT_BYTES
            + outcome.threads * THREAD_BYTES;
        self.allocated_since_full = self.allocated_since_full.saturating_add(outcome.allocated);
        let expired = self.slack.min(outcome.allocated / SLACK_LIFETIME);
        (self.slack, self.target) = (self.slack - expired, self.target - expired);
        if outcome.kind == CollectionKind::Full {
            self.retarget(memory, outcome, old);
        }
        // Every collection finds all the roots, so room in proportion keeps that work linear.
        let usable = memory.usable_bytes().saturating_add(outcome.outside);
        self.target = self.target.max(self.live.saturating_add(roots * ROOT_ROOM).min(usable));
        self.old = old;
        self.resize_nursery(outcome.promoted + outcome.dirty + roots);

        let room = self.target.saturating_sub(old);
        let copied = if copying { outcome.survival() } else { 0.0 };
        let most = (room as f64 / (1.0 + copied)) as usize;
        // Without barriers every collection is a full one, so all the room goes to the nursery.
        let wanted = if outcome.generational { self.wanted } else { usize::MAX };
        let minor_is_dear =
            wanted >= most / 2 && !self.is_minor_worthwhile(outcome, wanted.min(most), roots);
        self.is_full_due = minor_is_dear || self.is_check_due();
        let nursery = if minor_is_dear { most } else { wanted.min(most) };
        let nursery = nursery.max(MIN_NURSERY * outcome.allocating_threads.max(1));
        memory.start_cycle(nursery, self.target.saturating_sub(outcome.outside));
    }

    fn retarget(&mut self, memory: &Memory, outcome: &Outcome, live: usize) {
        if self.is_check_due() && live > self.old / 2 {
            self.check_period = (self.check_period * 4).min(*CHECK_PERIOD.end());
        } else if live > self.live.saturating_mul(2) {
            self.check_period = *CHECK_PERIOD.start();
        }
        let filled = self.old.saturating_add(outcome.allocated).saturating_sub(self.live);
        let fill_rate = (filled as f64 / self.allocated_since_full.max(1) as f64).min(1.0);
        // If the doomed counted, a program that keeps making more would get ever more room.
        let lasting = outcome.survived.saturating_sub(outcome.doomed);
        let room = growth(lasting.saturating_add(outcome.outside), fill_rate);
        let (held, usable) = (self.target.min(memory.resident_bytes()), memory.usable_bytes());
        let needed = live.saturating_add(room).min(usable.saturating_add(outcome.outside));
        let may_return = outcome.cause == Cause::Allocation && !self.is_check_due();
        self.slack = if may_return { held.saturating_sub(needed).min(MAX_SLACK) } else { 0 };
        self.target = needed + self.slack;
        self.live = live;
        self.allocated_since_full = 0;
    }

    fn resize_nursery(&mut self, work: usize) {
        let wanted = work.saturating_mul(WORK_SHARE);
        if wanted > self.wanted {
            self.wanted = wanted.min(self.wanted.saturating_mul(4)).min(self.target);
        } else if wanted < self.wanted / 4 {
            let most = (4 * wanted).max(LINGERING_NURSERY);
            self.wanted = (self.wanted - self.wanted / 8).clamp(MIN_NURSERY, most);
        }
    }

    /// Whether a minor collection would win its room at a lower price than a full one.
    fn is_minor_worthwhile(&self, outcome: &Outcome, nursery: usize, roots: usize) -> bool {
        let survivors = outcome.scaled_to(nursery, outcome.promoted).min(nursery);
        let dirty = outcome.scaled_to(nursery, outcome.dirty).min(self.old);
        let room_after_full = self.target.saturating_sub(self.live);
        let room_after_minor = self.target.saturating_sub(self.old).saturating_sub(survivors);
        let price = |traced: usize, room: usize| traced.saturating_add(roots) as f64 / room as f64;
        room_after_minor > room_after_full / LEAST_ROOM_SHARE
            && price(survivors + dirty, room_after_minor) < price(self.live, room_after_full)
    }

    /// A program that promotes nothing would otherwise never learn that its old objects have died.
    fn is_check_due(&self) -> bool {
        self.old >= WORTH_CHECKING && self.allocated_since_full / self.check_period >= self.old
    }
}

/// How far the heap may grow before the next full collection, with `live` bytes to trace, when
/// each byte that is allocated takes `fill_rate` bytes of room for good.
///
/// The square root of their product is the best trade of memory for time (MemBalancer, OOPSLA
/// 2022). The floor keeps the time spent tracing linear in a growing heap, and the ceiling keeps
/// small programs small. With a floor of half the live data, turning over 320 MiB takes 40% longer.
fn growth(live: usize, fill_rate: f64) -> usize {
    let balanced = (live as f64 * fill_rate * GROWTH_SCALE as f64).sqrt() as usize;
    let floor = (live as f64 * fill_rate.max(0.5)) as usize;
    balanced.clamp(floor, live.saturating_mul(4)).max(MIN_GROWTH)
}
