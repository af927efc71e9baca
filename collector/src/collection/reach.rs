//! The part of a collection that finds what lives.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::paced::Duties;
use super::{Cycle, tracked};
use crate::address::Span;
use crate::policy::evacuation::Plan;
use crate::report::CollectionKind;
use crate::root_sources::RootSources;
use crate::space::{Locator, Marks};
use crate::sync::Mutex;
use crate::trace::{Destinations, Scope, Trace};

/// Walking this many frames takes about as long as waking a worker.
const FRAMES_WORTH_SHARING: u64 = 4096;

/// With more runs of dirty lines than this, survivors do not age.
const MOST_DIRTY_RUNS: usize = 4096;

pub(super) struct Traced {
    pub root_scan: Duration,
    pub rest: Duration,
    /// How many hold results.
    pub workers: usize,
    /// What a full collection kept only for finalizers that it queued.
    pub doomed_bytes: usize,
    /// Whether the survivors still may.
    pub may_age: bool,
    /// The lines that were dirty, if they may.
    pub dirty_runs: Vec<Span>,
}

impl<'a> Cycle<'a> {
    pub(super) fn trace(
        &mut self,
        kind: CollectionKind,
        before: Marks<'a>,
        plan: &Plan,
        mut may_age: bool,
        duties: &Duties,
    ) -> Traced {
        let Cycle { config, host, space, world, notes, totals, .. } = *self;
        let Cycle { collector, memory, registry, marking, .. } = self;
        let (extent, scope) = (memory.blocks.extent(), duties.scope);
        collector.workers.resize_with(collector.crew.size(), Mutex::default);
        collector.workers.iter().for_each(|it| it.lock().tally.resize(extent, Default::default()));
        let limit = plan.limit.saturating_sub(memory.large.used_bytes());
        let marks = match kind {
            CollectionKind::Minor => before,
            CollectionKind::Full => before.for_full_collection(collector.color),
        };
        let wholesale = duties.is_wholesale.then(|| memory.blocks.granted().to_vec());
        let mut trace = Trace {
            kind,
            stress: config.stress.is_some(),
            scope,
            tagging: config.tagging,
            locator: Locator { space, large: &memory.large.objects, marks },
            destinations: Mutex::new(Some(Destinations { pool: &mut memory.blocks, limit })),
            workers: &collector.workers[..plan.most_workers.min(collector.workers.len())],
            crew: Some(&collector.crew),
            shared: AtomicBool::new(false),
            movable_roots: Vec::new(),
            held: Default::default(),
            awaited: Mutex::default(),
            waiting: None,
        };

        let started = Instant::now();
        if let Some(granted) = wholesale {
            trace.keep_wholesale(&granted, memory.large.young_objects());
        }
        let (threads, roots_started) = (world.members(), Instant::now());
        let wanted = if scope == Scope::All { CollectionKind::Full } else { kind };
        let sources = RootSources { host, world, threads, registry, notes, kind: wanted };
        let tasks = sources.tasks();
        let several_stacks = threads.len() > 1 || tasks > 3;
        let share = several_stacks && collector.frames >= FRAMES_WORTH_SHARING;
        trace.find_roots(tasks, share, |task, roots| sources.scan(task, roots));
        for &object in &duties.compaction.anchored {
            trace.find_roots(1, false, |_, roots| roots.ambiguous(object.address().get()));
            trace.hold_targets(object);
        }
        if notes.are_in_use() {
            // A note on a word that is an exact root too would only pin its object.
            trace.for_each_movable_root(|slot| notes.forget_reference(slot.address()));
            tracked::forget_notes_of_owners(notes, &registry.tracked, kind);
            trace.find_roots(1, false, |_, roots| {
                totals.noted_words_read.fetch_add(sources.scan_notes(roots, may_age), Relaxed);
            });
        }
        let root_scan = roots_started.elapsed();

        let all_blocks = [0..extent, memory.large.blocks()];
        let barriers = host.numbers_have_barriers(world);
        tracked::hold_ambiguous_targets(
            &mut trace,
            &registry.tracked,
            all_blocks.clone(),
            barriers,
        );
        let mut dirty_runs = Vec::new();
        for blocks in all_blocks {
            let first = &mut *collector.workers[0].lock();
            space.take_dirty_blocks(blocks, |block| {
                if duties.skips_dirty_lines {
                    return marking.take_dirty_lines(space, block);
                }
                first.dirty_bytes += space.dirty_bytes(block);
                if may_age {
                    dirty_runs.extend(space.dirty_runs(block));
                    may_age &= dirty_runs.len() <= MOST_DIRTY_RUNS;
                }
                if kind == CollectionKind::Minor {
                    trace.add_dirty_block(first, block);
                }
            });
        }
        trace.queue_roots();
        registry.finalizers.keep_queued(&trace);
        trace.drain();
        trace.judge_weak_objects();
        let reached =
            |trace: &Trace| if kind == CollectionKind::Full { trace.reached_bytes() } else { 0 };
        let strongly_reached = reached(&trace);
        if registry.finalizers.queue_unreached(&trace) {
            // A minor collection does not look at the queue.
            may_age = false;
            trace.drain();
            trace.judge_weak_objects();
        }
        let doomed_bytes = reached(&trace) - strongly_reached;
        registry.sweep(&trace);
        Traced {
            root_scan,
            rest: started.elapsed() - root_scan,
            workers: trace.finish(),
            doomed_bytes,
            may_age,
            dirty_runs,
        }
    }
}
