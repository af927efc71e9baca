//! What a pause does for marking beside the program, when pauses have a goal.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Cycle;
use crate::marking::{Context, Progress, Tables};
use crate::policy::Outcome;
use crate::report::{Cause, CollectionKind, Marked};
use crate::trace::Scope;

/// Under stress, a pause takes up to so many steps, whatever the time.
const STEPS_UNDER_STRESS: u64 = 64;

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

    /// Comes before a collection: begins a cycle if one is due, or ends one that is in the way.
    pub(super) fn prepare_marking(&mut self, kind: CollectionKind, cause: Cause) -> Scope {
        if kind == CollectionKind::Full {
            if let Some(color) = self.marking.abandon(self.space, self.memory) {
                self.collector.color = color;
            }
            while self.step(false) != Progress::None {}
            self.marking.end();
            return Scope::None;
        }
        let may_begin = self.marking.is_idle() && self.is_paced() && !self.is_full_quick();
        let (sizing, level) = (&self.collector.sizing, self.collector.sizing.level());
        if let Some(pacing) = self.collector.pacing.as_mut().filter(|_| may_begin)
            && (cause == Cause::Stress || pacing.is_marking_due(level) || sizing.is_check_due())
        {
            pacing.begin_cycle(level);
            self.marking.begin(self.space, self.registry, self.collector.color);
            self.collector.color = self.collector.color.next();
            return Scope::All;
        }
        if self.marking.is_tracing() { Scope::Changed } else { Scope::None }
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
        pacing.observe(outcome, tracing, is_marking, has_promoted);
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
                self.collector.sizing.marked(self.memory.footprint(), outcome, marked.live_bytes);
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
