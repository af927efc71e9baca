//! One collection, from start to end.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::{Collector, RootSources};
use crate::heap::Heap;
use crate::inspect::{Moment, Snapshot};
use crate::mutator::Thread;
use crate::policy::{Outcome, evacuation};
use crate::registry::Registry;
use crate::report::{Cause, CollectionKind, Report};
use crate::space::{Block, BlockPool, BlockState, Color, Locator, Memory};
use crate::sync::Mutex;
use crate::trace::{Destinations, Trace, Worker};
use crate::world::Pause;

/// Walking this many frames takes about as long as waking a worker.
const FRAMES_WORTH_SHARING: u64 = 4096;

/// Everything that a collection works on, held for one pause.
pub(super) struct Cycle<'a> {
    pub heap: &'a Heap,
    pub world: &'a Pause<'a, Thread>,
    pub generational: bool,
    pub collector: &'a mut Collector,
    pub memory: &'a mut Memory,
    pub registry: &'a mut Registry,
    pub pause_started: Instant,
    pub reports: &'a mut Vec<Report>,
}

/// What the workers counted.
#[derive(Default)]
struct Census {
    survived: usize,
    promoted: usize,
    promoted_densely: usize,
    objects_moved: u64,
    frames: u64,
    workers: usize,
}

impl Cycle<'_> {
    pub fn collect(&mut self, kind: CollectionKind, cause: Cause) {
        let kind = if self.generational { kind } else { CollectionKind::Full };
        let (space, config) = (&self.heap.space, &self.heap.config);
        let started = self.reports.last().map_or(self.pause_started, |it| it.started + it.pause);
        let stop = started.elapsed();
        let number = self.heap.totals.collections.load(Relaxed) + 1;
        let threads = self.world.members().iter();
        let allocating_threads = threads.filter(|thread| thread.data.give_up_memory()).count();
        let allocated_bytes = self.memory.young_bytes;
        self.verify(Moment::Before(number));

        let old_color = self.collector.color;
        self.condemn(kind, cause);
        let (root_scan, trace, workers) = self.trace(kind, old_color);
        let census = self.take_census(kind, workers);
        self.sweep(kind, number);
        self.verify(Moment::After(number));

        let outcome = Outcome {
            kind,
            generational: self.generational,
            promoted: census.promoted,
            promoted_densely: census.promoted_densely,
            frames: census.frames as usize,
            allocating_threads,
            outside: self.registry.outside_bytes(),
        };
        self.collector.frames = census.frames;
        self.collector.sizing.update(self.memory, &outcome);
        self.memory.recycle &= config.stress.is_none();
        self.memory.trim(space);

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
            workers: census.workers,
        };
        self.heap.totals.add(&report, self.pause_started.elapsed());
        self.reports.push(report);
    }

    /// The heap as it stands between collections.
    pub fn snapshot(&self) -> Snapshot<'_> {
        let Cycle { heap, world, registry, .. } = self;
        let (host, threads, kind) = (&*heap.host, world.members(), CollectionKind::Full);
        let marks = heap.space.marks(self.collector.color, self.collector.color);
        let locator = Locator { space: &heap.space, large: &self.memory.large, marks };
        let sources = RootSources { host, world, threads, registry, kind };
        Snapshot::new(locator, &self.memory.blocks, heap.config.tagging, &sources)
    }

    fn verify(&self, moment: Moment) {
        if self.heap.config.verify
            && let Err(fault) = self.snapshot().verify(moment, self.generational, &*self.heap.host)
        {
            self.heap.host.verification_failed(&fault);
        }
    }

    /// Flags the blocks to evacuate and, for a full collection, unmarks the heap.
    fn condemn(&mut self, kind: CollectionKind, cause: Cause) {
        let space = &self.heap.space;
        let stress = self.heap.config.stress.is_some();
        let cause = if stress && cause != Cause::Shortage { Cause::Stress } else { cause };
        let dense = self.collector.sizing.expects_dense_survivors();
        for block in evacuation::choose(space, self.memory, kind, cause, dense) {
            space.set_state(block, space.state(block) | BlockState::EVACUATING);
        }
        if kind == CollectionKind::Full {
            self.memory.blocks.withhold_evacuating(space);
            self.memory.blocks.forget_live_bytes();
            self.collector.color = self.collector.color.next();
        }
    }

    /// Returns the time taken by the roots and by the rest, and how many workers hold results.
    fn trace(&mut self, kind: CollectionKind, old_color: Color) -> (Duration, Duration, usize) {
        let Cycle { heap, world, collector, memory, registry, .. } = self;
        let (space, extent) = (&heap.space, memory.blocks.extent());
        collector.workers.resize_with(collector.crew.size(), Mutex::default);
        collector.workers.iter().for_each(|it| it.lock().tally.resize(extent, Default::default()));
        let limit = memory.limit.saturating_sub(memory.large.used_bytes());
        let marks = space.marks(old_color, collector.color);
        let trace = Trace {
            kind,
            stress: heap.config.stress.is_some(),
            tagging: heap.config.tagging,
            locator: Locator { space, large: &memory.large, marks },
            destinations: Mutex::new(Destinations { pool: &mut memory.blocks, limit }),
            workers: &collector.workers,
            crew: &collector.crew,
            shared: AtomicBool::new(false),
        };

        let started = Instant::now();
        let threads = world.members();
        let sources = RootSources { host: &*heap.host, world, threads, registry, kind };
        let tasks = sources.tasks();
        let several_stacks = threads.len() > 1 || tasks > 3;
        let share = several_stacks && collector.frames >= FRAMES_WORTH_SHARING;
        trace.find_roots(tasks, share, |task, roots| sources.scan(task, roots));
        let root_scan = started.elapsed();

        for blocks in [0..extent, memory.large.blocks()] {
            let first = &mut *collector.workers[0].lock();
            space.take_dirty_blocks(blocks, |block| {
                if kind == CollectionKind::Minor {
                    trace.add_dirty_block(first, block);
                }
            });
        }
        trace.move_roots();
        registry.finalizers.keep_queued(&trace);
        trace.drain();
        trace.judge_weak_objects();
        if registry.finalizers.queue_unreached(&trace) {
            trace.drain();
            trace.judge_weak_objects();
        }
        registry.sweep(&trace);
        (root_scan, started.elapsed() - root_scan, trace.used_workers().len())
    }

    /// Adds up the workers' counts, and leaves each block's live bytes in the pool.
    fn take_census(&mut self, kind: CollectionKind, workers: usize) -> Census {
        let (space, pool) = (&self.heap.space, &mut self.memory.blocks);
        let mut workers: Vec<_> =
            self.collector.workers[..workers].iter().map(Mutex::lock).collect();
        let mut census = Census::default();
        let mut count_block = |pool: &mut BlockPool, block: Block| {
            let tallies = workers.iter_mut().filter_map(|it| it.tally.get_mut(block.index()));
            let (marked, copied_out) = tallies.map(std::mem::take).fold((0, 0), |sums, tally| {
                (sums.0 + usize::from(tally.marked), sums.1 + usize::from(tally.copied_out))
            });
            pool.add_live_bytes(block, marked);
            census.survived += marked + copied_out;
            marked + copied_out
        };
        let (mut promoted, mut promoted_densely) = (0, 0);
        for index in 0..pool.granted().len() {
            let grant = pool.granted()[index];
            if space.state(grant.block).has(BlockState::YOUNG) {
                let survived = count_block(pool, grant.block).min(grant.free_bytes);
                promoted += survived;
                promoted_densely += if survived >= grant.free_bytes / 4 * 3 { survived } else { 0 };
            }
        }
        if kind == CollectionKind::Full {
            (0..pool.extent()).for_each(|index| _ = count_block(pool, Block::new(index)));
        }
        for worker in &mut workers {
            let Worker { large_bytes, objects_moved, frames, .. } = &mut **worker;
            census.survived += std::mem::take(large_bytes);
            census.objects_moved += std::mem::take(objects_moved);
            census.frames += std::mem::take(frames);
            worker.finish_copying(space, |block, bytes| pool.add_live_bytes(block, bytes));
            worker.shrink();
        }
        Census { promoted, promoted_densely, workers: workers.len(), ..census }
    }

    fn sweep(&mut self, kind: CollectionKind, number: u64) {
        let (space, color) = (&self.heap.space, self.collector.color);
        let marks = space.marks(color, color);
        self.memory.blocks.sweep(space, marks, kind, number);
        self.memory.large.sweep(space, marks, kind, self.heap.config.stress.is_some());
        if kind == CollectionKind::Full && color.is_due_for_erasing() {
            let extent = self.memory.blocks.extent();
            (0..extent).for_each(|index| space.erase_stale_marks(Block::new(index), color));
        }
    }
}
