//! What a pause does for marking beside the program, when pauses have a goal.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::{Collector, Cycle};
use crate::marking::{Context, Progress, Stage, Step, Tables};
use crate::object::Object;
use crate::policy::{Memory, Outcome};
use crate::report::{Cause, CollectionKind, Marked};
use crate::trace::Scope;

/// Under stress, a pause takes up to so many steps, whatever the time.
const STEPS_UNDER_STRESS: u64 = 64;
/// And one in so many promotes its nursery whole.
const WHOLESALE_UNDER_STRESS: u64 = 7;

/// What a collection does for short pauses, beyond the usual.
pub(super) struct Duties {
    pub scope: Scope,
    pub compaction: Step,
    /// Whether it keeps all young objects, and traces none.
    pub is_wholesale: bool,
    pub skips_dirty_lines: bool,
}

impl Duties {
    pub fn allow_aging(&self) -> bool {
        self.scope != Scope::All && self.compaction.blocks.is_empty() && !self.is_wholesale
    }
}

impl Cycle<'_> {
    pub(super) fn is_paced(&self) -> bool {
        self.collector.pacing.is_some() && self.may_mark && self.generational
    }

    /// The collection that takes the place of the one that is `due` for throughput.
    pub(super) fn paced(&self, due: CollectionKind) -> (CollectionKind, Cause) {
        match &self.collector.pacing {
            Some(pacing) if !self.marking.is_idle() && pacing.is_hopeless() => {
                (CollectionKind::Full, Cause::Overrun)
            }
            _ if self.is_paced() && !self.is_full_quick() => {
                (CollectionKind::Minor, Cause::Allocation)
            }
            _ => (due, Cause::Allocation),
        }
    }

    fn is_full_quick(&self) -> bool {
        let old = self.collector.old_bytes;
        let is_small =
            self.collector.pacing.as_ref().is_some_and(|it| it.allows_full_collection(old));
        is_small && self.marking.is_idle() && self.config.stress.is_none()
    }

    /// Comes before a collection.
    pub(super) fn take_on_duties(&mut self, kind: CollectionKind, cause: Cause) -> Duties {
        let scope = self.prepare_marking(kind, cause);
        let work = self.collector.pacing.as_ref().map_or(0, |it| it.compaction_work());
        let marks = self.marking.marks(self.space, self.collector.color);
        let compaction =
            self.marking.compaction.step(self.space, &mut self.memory.blocks, marks, work);
        let may_skip = scope != Scope::Leaving;
        let (is_wholesale, skips_dirty_lines) = match cause {
            _ if !self.is_paced()
                || kind == CollectionKind::Full
                || !compaction.blocks.is_empty() =>
            {
                (false, false)
            }
            Cause::Stress => {
                let is_due = self.totals.collections.load(Relaxed) % WHOLESALE_UNDER_STRESS == 1;
                (is_due, is_due && self.marking.takes_dirty_lines())
            }
            Cause::Allocation if may_skip && self.is_too_much_written() => (true, true),
            Cause::Allocation => {
                let wholesale = &self.collector.wholesale;
                (wholesale.is_due(), may_skip && wholesale.is_quick)
            }
            _ => (false, false),
        };
        Duties { scope, compaction, is_wholesale, skips_dirty_lines }
    }

    /// Whether the dirty lines and the new large objects would take too long to scan, and need not be.
    fn is_too_much_written(&self) -> bool {
        let Some(pacing) = &self.collector.pacing else { return false };
        let Memory { blocks, large, .. } = &*self.memory;
        let new = large.young_objects().filter(|it| !it.header().is_leaf()).map(Object::size);
        let dirty = [0..blocks.extent(), large.blocks()]
            .into_iter()
            .flat_map(|it| self.space.dirty_blocks(it));
        // A cycle ends only in a pause that has scanned all.
        let must_scan = self.marking.is_tracing() && pacing.is_overrun();
        !must_scan && !pacing.can_scan(new.chain(dirty.map(|block| self.space.dirty_bytes(block))))
    }

    /// Ends a collection that traced for so long.
    pub(super) fn pace_next_nursery(
        &mut self,
        outcome: &Outcome,
        tracing: Duration,
        duties: &Duties,
    ) {
        let is_paced = self.is_paced();
        let Collector { pacing: Some(pacing), wholesale, .. } = &mut *self.collector else {
            return;
        };
        if outcome.kind == CollectionKind::Minor {
            if duties.skips_dirty_lines && !wholesale.is_due() {
                // Too much was written, and the next nursery should not have to be kept whole too.
                pacing.fit_nursery(outcome.allocated, pacing.goal, false);
            }
            wholesale.observe(outcome, duties.is_wholesale);
            pacing.fit_nursery(outcome.allocated, tracing, duties.skips_dirty_lines);
        }
        wholesale.is_quick = wholesale.is_due() && self.marking.takes_dirty_lines();
        if is_paced {
            let nursery = pacing.nursery(wholesale.is_quick, !self.marking.is_idle());
            // Each thread needs a few blocks, however short the goal.
            self.memory.limit_nursery(nursery.max(outcome.nursery_for_threads / 16));
        }
    }

    /// Begins a cycle if one is due, or ends one that is in the way.
    fn prepare_marking(&mut self, kind: CollectionKind, cause: Cause) -> Scope {
        if kind == CollectionKind::Full {
            if let Some(color) = self.marking.abandon(self.space, self.memory) {
                self.collector.color = color;
            }
            while self.step(false) != Progress::None {}
            self.marking.end();
            self.marking.compaction.abandon(self.space, &mut self.memory.blocks);
            return Scope::None;
        }
        let (sizing, level) = (&self.collector.sizing, self.collector.sizing.level());
        let stage = self.marking.compaction.stage();
        // No old object can move during a cycle.
        let may_wait =
            stage == Stage::Moving && (level.old < level.target || cause == Cause::Stress);
        let may_begin =
            self.marking.is_idle() && self.is_paced() && !self.is_full_quick() && !may_wait;
        let is_wanted = cause == Cause::Stress || stage == Stage::Chosen || sizing.is_check_due();
        if let Some(pacing) = self.collector.pacing.as_mut().filter(|_| may_begin)
            && (is_wanted || pacing.is_marking_due(level))
        {
            pacing.begin_cycle(level);
            self.marking.begin(self.space, self.collector.color);
            self.collector.color = self.collector.color.next();
            return Scope::All;
        }
        self.marking.scope()
    }

    /// Follows a minor collection that traced for so long. Returns the time that it took, and the
    /// cycle that has ended.
    pub(super) fn advance_marking(
        &mut self,
        outcome: &Outcome,
        tracing: Duration,
        has_promoted: bool,
    ) -> (Duration, Option<Marked>) {
        let is_marking = !self.marking.is_idle();
        let Some(pacing) = &mut self.collector.pacing else { return Default::default() };
        pacing.observe(outcome, is_marking, has_promoted);
        let is_alone = self.collector.crew.size() == 1;
        // Only one thread marks at a time, so beside a helper a pause merely holds the program back.
        let is_needed = self.marking.waits_for_pause()
            || pacing.is_overrun()
            || is_alone && (!self.marking.is_tracing() || pacing.is_behind(self.marking.traced()));
        let started = Instant::now();
        let deadline = started + pacing.slice(started - self.pause_started, tracing);
        let number = self.totals.collections.load(Relaxed);
        let stress = self.config.stress;
        let has_time = |steps: u64| match stress {
            Some(_) => steps < number * number % STEPS_UNDER_STRESS,
            None => is_needed && (steps == 0 || Instant::now() < deadline),
        };
        let mut steps = 0;
        while is_marking && has_time(steps) {
            steps += 1;
            match self.step(has_promoted) {
                Progress::More => {}
                Progress::None => break,
                Progress::Traced => {
                    self.verify_marks();
                    if !is_alone {
                        break;
                    }
                }
            }
        }
        let ended = self.marking.end().zip(self.collector.pacing.as_mut()).map(
            |((marked, traced), pacing)| {
                pacing.end_cycle(traced);
                // Without a helper, a cycle is paced to take as long as it may.
                let promoted = if is_alone { 0 } else { pacing.promoted() };
                self.collector.sizing.marked(
                    self.memory.footprint(),
                    outcome,
                    marked.live_bytes,
                    promoted,
                );
                marked
            },
        );
        (if steps == 0 { Duration::ZERO } else { started.elapsed() }, ended)
    }

    fn step(&mut self, are_all_old: bool) -> Progress {
        self.marking.step(&mut Context {
            config: self.config,
            space: self.space,
            notes: self.notes,
            dying: self.dying,
            tables: Tables::Paused(self.memory, self.registry),
            are_all_old,
            number: self.totals.collections.load(Relaxed),
        })
    }

    fn verify_marks(&self) {
        if self.config.verify
            && let Err(fault) = self.snapshot().verify_marks()
        {
            self.host.verification_failed(&fault);
        }
    }
}
