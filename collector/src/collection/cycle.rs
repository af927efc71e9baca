//! One collection, from start to end.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::Collector;
use super::census::{self, Census};
use super::paced::Duties;
use super::reach::Traced;
use crate::config::Config;
use crate::host::Host;
use crate::inspect::{Moment, Snapshot};
use crate::marking::{Dying, Marking};
use crate::notes::Notes;
use crate::policy::evacuation::{self, Plan};
use crate::policy::{Memory, Outcome, Promotion, Sizing, sort_holes};
use crate::registry::Registry;
use crate::report::{Cause, CollectionKind, Report, Totals};
use crate::root_sources::RootSources;
use crate::space::{BLOCK_BYTES, Block, BlockState, LineSet, Locator, Marks, Space};
use crate::thread_record::ThreadRecord;
use crate::world::Pause;

/// Everything that a collection works on, held for one pause.
pub(crate) struct Cycle<'a> {
    pub config: &'a Config,
    pub host: &'a dyn Host,
    pub space: &'a Space,
    pub totals: &'a Totals,
    pub notes: Notes<'a>,
    pub world: &'a Pause<'a, ThreadRecord>,
    pub generational: bool,
    /// Whether the barriers allow marking beside the program.
    pub may_mark: bool,
    pub collector: &'a mut Collector,
    pub marking: &'a mut Marking,
    pub dying: &'a Dying,
    pub memory: &'a mut Memory,
    pub registry: &'a mut Registry,
    pub pause_started: Instant,
    pub reports: &'a mut Vec<Report>,
}

impl<'a> Cycle<'a> {
    pub fn collect(&mut self, kind: CollectionKind, cause: Cause) {
        let kind = if self.generational { kind } else { CollectionKind::Full };
        let started = self.reports.last().map_or(self.pause_started, |it| it.started + it.pause);
        let stop = started.elapsed();
        let number = self.totals.collections.load(Relaxed) + 1;
        let threads = self.world.members().iter();
        let nursery_for_threads =
            threads.map(|thread| Sizing::nursery_for_thread(thread.data.give_up_memory())).sum();
        let allocated_bytes = self.memory.young_bytes;
        self.verify(Moment::Before(number));
        self.registry.name_new_samples(self.space);

        let duties = self.take_on_duties(kind, cause);
        let before = self.settled_marks();
        let old_bytes = if kind == CollectionKind::Minor { self.collector.old_bytes } else { 0 };
        let space = self.space;
        let holes = census::young_holes(space, &self.memory.blocks, kind);
        let (plan, may_age) = self.condemn(kind, cause, number, &duties);
        let Traced { root_scan, rest: trace, workers, doomed_bytes, may_age, dirty_runs } =
            self.trace(kind, before, &plan, may_age && duties.allow_aging(), &duties);
        let marks = self.settled_marks();
        let census = Census::take(
            space,
            self.memory,
            &self.collector.workers[..workers],
            kind,
            &holes,
            marks,
        );
        let outcome = Outcome {
            kind,
            cause,
            generational: self.generational,
            allocated: allocated_bytes,
            survived: census.survived,
            doomed: doomed_bytes,
            young_small: census.young_small,
            young_densely: census.young_densely,
            young_large: census.young_large,
            young_unread: census.young_unread,
            young_again: census.young_again,
            young_blocked: census.young_blocked,
            dirty: census.dirty,
            objects_moved: census.objects_moved as usize,
            frames: census.frames as usize,
            settled_frames: census.settled_frames,
            skipped_frames: census.skipped_frames,
            root_words: census.root_words,
            threads: self.world.members().len(),
            nursery_for_threads,
            outside: self.registry.outside_bytes(),
        };
        let ages = self.collector.aging.decide(&outcome, may_age);
        let is_paced = self.collector.pacing.is_some();
        let handing_over = Instant::now();
        self.marking.take_over(space, self.memory, &self.collector.workers[..workers]);
        let trace = trace + handing_over.elapsed();
        if is_paced && kind == CollectionKind::Minor && !ages {
            self.marking.take_in(space, self.memory, marks);
        }
        self.sweep(kind, number, ages.then_some(&holes));
        if ages {
            dirty_runs.iter().for_each(|run| space.remember(run));
        } else {
            self.registry.promote();
            self.host.survivors_promoted(self.world);
        }
        if is_paced && kind == CollectionKind::Full {
            self.marking.list_large_objects(space, self.memory);
        }
        self.verify(Moment::After(number));
        self.plan_next_cycle(&outcome, self.memory.occupied_bytes().saturating_sub(old_bytes));
        let (marking, marked) = match kind {
            CollectionKind::Minor => self.advance_marking(&outcome, trace, !ages),
            CollectionKind::Full => Default::default(),
        };
        self.pace_next_nursery(&outcome, trace, &duties);

        let report = Report {
            number,
            kind,
            cause,
            started,
            stop,
            root_scan,
            trace,
            pause: started.elapsed(),
            allocated_bytes,
            survived_bytes: census.survived,
            objects_moved: census.objects_moved,
            frames: census.frames,
            heap_bytes: self.memory.resident_bytes(),
            workers,
            has_promoted: !ages,
            compacted_bytes: duties.compaction.blocks.len() * BLOCK_BYTES,
            marking,
            marked,
        };
        self.totals.add(&report, self.pause_started.elapsed());
        self.collector.last_ended = started + report.pause;
        self.reports.push(report);
    }

    /// The survivors take `kept` bytes of lines.
    fn plan_next_cycle(&mut self, outcome: &Outcome, kept: usize) {
        let Cycle { config, space, collector, memory, .. } = self;
        collector.frames = outcome.frames as u64;
        collector.old_bytes = memory.occupied_bytes();
        collector.promotion = collector.promotion.after(outcome, kept);
        let copying = collector.promotion == Promotion::Evacuate;
        let budget = collector.sizing.plan(memory.footprint(), outcome, copying);
        memory.start_cycle(budget);
        memory.recycle = !copying && config.stress.is_none();
        while memory.trim(space) && outcome.kind == CollectionKind::Full {}
    }

    /// The marks of the old objects, but for the duration of a full collection's trace.
    fn settled_marks(&self) -> Marks<'a> {
        self.marking.marks(self.space, self.collector.color)
    }

    /// The heap as it stands between collections.
    pub fn snapshot(&self) -> Snapshot<'_> {
        let Cycle { config, host, space, world, notes, .. } = *self;
        let (registry, threads, kind) = (&*self.registry, world.members(), CollectionKind::Full);
        let locator =
            Locator { space, large: &self.memory.large.objects, marks: self.settled_marks() };
        let sources = RootSources { host, world, threads, registry, notes, kind };
        Snapshot::new(locator, &self.memory.blocks, config.tagging, &sources)
    }

    fn verify(&mut self, moment: Moment) {
        if self.config.verify {
            let mut doubts = std::mem::take(&mut self.collector.doubts);
            let snapshot = self.snapshot();
            if let Err(fault) = snapshot.verify(moment, self.generational, self.host) {
                self.host.verification_failed(&fault);
            }
            doubts.review(&snapshot, moment, self.host);
            self.collector.doubts = doubts;
        }
    }

    /// Flags the blocks to evacuate and, for a full collection, unmarks the heap. Also returns
    /// whether the survivors may age.
    fn condemn(
        &mut self,
        kind: CollectionKind,
        cause: Cause,
        number: u64,
        duties: &Duties,
    ) -> (Plan, bool) {
        let space = self.space;
        let mut may_age =
            self.generational && self.collector.aging.is_possible(self.memory, kind, cause, number);
        let stress = self.config.stress.is_some();
        let cause = if stress && cause != Cause::Shortage { Cause::Stress } else { cause };
        let mut plan = evacuation::plan(space, self.memory, kind, cause, self.collector.promotion);
        if kind == CollectionKind::Full && may_age {
            // An old object that moved would leave its dirty lines behind, and an old owner its notes.
            may_age = plan.compacts_little(space, &self.memory.blocks)
                && !stress
                && self.registry.tracked.owners.old().next().is_none();
            plan.blocks.retain(|_| !may_age);
        }
        plan.blocks.retain(|_| !duties.is_wholesale);
        plan.add(&duties.compaction.blocks);
        if stress {
            let locator =
                Locator { space, large: &self.memory.large.objects, marks: self.settled_marks() };
            self.collector.graves.dig(locator, &plan.blocks, number);
        }
        for &block in &plan.blocks {
            space.set_state(block, space.state(block) | BlockState::EVACUATING);
        }
        if kind == CollectionKind::Full {
            self.memory.blocks.withhold_evacuating(space);
            self.memory.blocks.forget_live_bytes();
            self.collector.color = self.collector.color.next();
        }
        (plan, may_age)
    }

    /// Given the young lines that were among old ones, it has the survivors age.
    fn sweep(&mut self, kind: CollectionKind, number: u64, aging: Option<&[LineSet]>) {
        let (space, color) = (self.space, self.collector.color);
        let marks = self.settled_marks();
        if kind == CollectionKind::Full && color.is_due_for_erasing() {
            let blocks = self.memory.blocks.blocks();
            blocks.for_each(|index| space.erase_stale_marks(Block::new(index), marks));
        }
        if let Some(young_holes) = aging {
            self.memory.blocks.age_survivors(space, marks, kind, young_holes);
        }
        self.memory.blocks.sweep(space, marks, kind, number, sort_holes);
        self.memory.large.sweep(space, marks, kind, aging.is_some(), self.config.stress.is_some());
    }
}
