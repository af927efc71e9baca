//! The steps of a cycle. Each takes some tens of microseconds, since a pause may be waiting for it.

use std::time::Instant;

use super::{Compaction, Cycle, Dying, Marking, Phase, Stage};
use crate::address::Address;
use crate::config::Config;
use crate::notes::Notes;
use crate::object::Kind;
use crate::policy::evacuation::{Chooser, Density};
use crate::policy::{Memory, sort_holes};
use crate::registry::Registry;
use crate::report::CollectionKind;
use crate::space::{BLOCK_BYTES, Block, Color, LargeObjects, Locator, Space};
use crate::sync::{Mutex, PoliteMutex};
use crate::trace::{Scope, Trace, Waiting, Worker};

/// How many objects a step traces, how many entries of a list it takes, and how many blocks it sweeps.
const OBJECTS: usize = 2048;
const ENTRIES: usize = 256;
const BLOCKS: usize = 32;
/// Under stress, so that small programs run between the steps too.
const FEW: usize = 4;

/// The heap's tables: held already by a pause, or to be locked beside the program.
pub(crate) enum Tables<'a> {
    Paused(&'a mut Memory, &'a mut Registry),
    Shared(&'a PoliteMutex<Memory>, &'a PoliteMutex<Registry>),
}

impl Tables<'_> {
    fn memory<R>(&mut self, action: impl FnOnce(&mut Memory) -> R) -> R {
        match self {
            Self::Paused(memory, _) => action(memory),
            Self::Shared(memory, _) => action(&mut memory.lock_last()),
        }
    }

    fn registry<R>(&mut self, action: impl FnOnce(&mut Registry) -> R) -> R {
        match self {
            Self::Paused(_, registry) => action(registry),
            Self::Shared(_, registry) => action(&mut registry.lock_last()),
        }
    }
}

/// What a step works on.
pub(crate) struct Context<'a> {
    pub config: &'a Config,
    pub space: &'a Space,
    pub notes: Notes<'a>,
    pub dying: &'a Dying,
    /// In a pause, a minor collection must just have run, or tracing have ended before.
    pub tables: Tables<'a>,
    /// Whether that collection has promoted its survivors.
    pub are_all_old: bool,
    /// The number of the last collection.
    pub number: u64,
}

impl Context<'_> {
    fn is_paused(&self) -> bool {
        matches!(self.tables, Tables::Paused(..))
    }

    fn at_most(&self, count: usize) -> usize {
        if self.config.stress.is_some() { FEW } else { count }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    More,
    /// All that the program can reach has been marked, just now.
    Traced,
    /// There is nothing to do until the next pause, or no cycle.
    None,
}

impl Marking {
    pub fn step(&mut self, context: &mut Context) -> Progress {
        let Some(cycle) = &mut self.cycle else { return Progress::None };
        let started = Instant::now();
        let progress = cycle.step(&mut self.large, &mut self.compaction, context);
        self.compaction.take_in(context.space, &mut cycle.worker[0].lock().referrers);
        if progress == Progress::Traced {
            context.space.remember_old_values(self.compaction.is_watching());
        }
        if !context.is_paused() {
            cycle.beside_program += started.elapsed();
        }
        progress
    }
}

impl Cycle {
    fn step(
        &mut self,
        large: &mut LargeObjects,
        compaction: &mut Compaction,
        context: &mut Context,
    ) -> Progress {
        let (space, count) = (context.space, context.at_most(ENTRIES));
        let marks = space.concurrent_marks(self.white, self.white.next());
        self.phase = match self.phase {
            Phase::Tracing | Phase::Reviving(_) => return self.trace(large, context),
            Phase::Clearing => {
                if self.clear_some(large, context) {
                    return Progress::More;
                }
                context.dying.set(None);
                Phase::Dooming(usize::MAX)
            }
            Phase::Dooming(0) => Phase::Reviving(0),
            Phase::Dooming(mut cursor) => {
                let doomed = &mut self.doomed;
                context.tables.registry(|it| {
                    it.finalizers.doom_some(space, &mut cursor, count, marks, doomed)
                });
                Phase::Dooming(cursor)
            }
            Phase::Queueing => {
                let has_more = self.clear_some(large, context)
                    || context
                        .tables
                        .registry(|it| it.finalizers.queue_some(&mut self.doomed, count));
                if has_more { Phase::Queueing } else { Phase::Forgetting([usize::MAX; _]) }
            }
            Phase::Forgetting([0, 0, 0, 0]) => Phase::SweepingLarge(Address::default()),
            Phase::Forgetting(mut cursors) => {
                context.tables.registry(|it| it.sweep_some(space, &mut cursors, count, marks));
                Phase::Forgetting(cursors)
            }
            Phase::SweepingLarge(from) => self.sweep_large(from, large, context),
            Phase::Counting(from, found) => self.count(from, found, compaction, context),
            Phase::Sweeping(from) => self.sweep(from, compaction, context),
            Phase::Done => return Progress::None,
        };
        Progress::More
    }

    fn trace(&mut self, large: &LargeObjects, context: &mut Context) -> Progress {
        self.is_drained = false;
        if self.trace_some(large, context) {
            return Progress::More;
        }
        let has_deferred = self.with_trace(large, context, |trace| trace.has_deferred());
        if has_deferred || self.phase == Phase::Tracing && !context.is_paused() {
            self.is_drained = true;
            return Progress::None;
        }
        if self.phase != Phase::Tracing {
            self.phase = Phase::Queueing;
            return Progress::More;
        }
        context.dying.set(Some(self.white));
        self.phase = Phase::Clearing;
        Progress::Traced
    }

    /// Returns whether there was anything to do.
    fn trace_some(&mut self, large: &LargeObjects, context: &mut Context) -> bool {
        let (objects, count) = (context.at_most(OBJECTS), context.at_most(ENTRIES));
        let trace = new_trace(self.white, &self.worker, &self.waiting, large, context);
        if trace.shade_some(count) {
            return true;
        }
        if context.is_paused() && trace.has_deferred() {
            let scanned = (0..count.div_ceil(16)).map_while(|_| trace.scan_deferred());
            // As roots, an owner's notes would keep it alive through the next cycle too.
            let owners =
                scanned.filter(|it| it.header().layout().is_some_and(|it| it.release.is_some()));
            owners
                .filter(|_| context.notes.are_in_use() && context.are_all_old)
                .for_each(|it| context.notes.forget_those_of(it));
            return true;
        }
        if trace.scan_some(objects) {
            self.traced += objects;
            return true;
        }
        // The program may write lines faster than they can be read, so pauses scan the rest.
        self.is_closing = true;
        if trace.rescan_some() {
            return true;
        }
        let roots = match &mut self.phase {
            Phase::Reviving(cursor) => {
                Some(self.doomed.next_few(cursor, count)).filter(|it| !it.is_empty())
            }
            _ => context.tables.registry(|registry| {
                if let Some(few) =
                    registry.finalizers.next_queued(&mut self.queued_finalizers, count)
                {
                    return Some(few);
                }
                let words = registry.handles.chunk(self.chunks_of_handles)?.filter(|&it| it != 0);
                self.chunks_of_handles += 1;
                Some(words.map(|word| context.config.tagging.pointee(word)).collect())
            }),
        };
        roots.map(|roots| self.worker[0].lock().old_roots.extend(roots)).is_some()
            || trace.resolve_some(count, &mut self.undecided)
            || context.is_paused() && trace.has_deferred()
    }

    fn with_trace<R>(
        &self,
        large: &LargeObjects,
        context: &Context,
        action: impl FnOnce(&Trace) -> R,
    ) -> R {
        action(&new_trace(self.white, &self.worker, &self.waiting, large, context))
    }

    /// Returns whether there may be more to clear.
    fn clear_some(&mut self, large: &LargeObjects, context: &Context) -> bool {
        let count = context.at_most(ENTRIES);
        let few = self.undecided.split_off(self.undecided.len().saturating_sub(count));
        self.with_trace(large, context, |trace| {
            for weak in few.iter().filter(|&&weak| trace.unreached_key(weak).is_some()) {
                // A thread that finds the key cleared must find the value so too.
                if weak.header().kind() == Kind::Ephemeron {
                    weak.value().store(0);
                }
                weak.key().store(0);
            }
        });
        !few.is_empty() || self.waiting.lock().forget_some(count)
    }

    fn sweep_large(
        &mut self,
        mut from: Address,
        large: &mut LargeObjects,
        context: &mut Context,
    ) -> Phase {
        let (space, stress) = (context.space, context.config.stress.is_some());
        let marks = space.concurrent_marks(self.white, self.white.next());
        context.tables.memory(|memory| {
            for _ in 0..BLOCKS {
                let Some(object) = large.after(from) else {
                    self.live_bytes += self.worker[0].lock().large_bytes;
                    return Phase::Counting(memory.blocks.blocks().start, Density::default());
                };
                from = object.address();
                if marks.is_white(object) {
                    large.remove(object);
                    memory.large.free(space, object, stress);
                }
            }
            Phase::SweepingLarge(from)
        })
    }

    fn count(
        &mut self,
        from: usize,
        mut found: Density,
        compaction: &Compaction,
        context: &mut Context,
    ) -> Phase {
        let (space, tally) = (context.space, &self.worker[0].lock().tally);
        let end = tally.len().min(from + ENTRIES);
        for (index, counted) in tally[..end].iter().enumerate().skip(from) {
            if let bytes @ 1.. = counted.total() {
                found.objects += bytes;
                found.lines += space.live_line_bytes(Block::new(index));
                found.promoted += usize::from(counted.copied_out);
                found.blocks += BLOCK_BYTES;
            }
        }
        if end < tally.len() {
            return Phase::Counting(end, found);
        }
        let stress = context.config.stress.is_some();
        context.tables.memory(|memory| {
            let chooser = if stress { Some(Chooser::ALL) } else { Chooser::new(memory, found) };
            self.chooser = chooser.filter(|_| compaction.stage == Stage::None);
            memory.blocks.begin_lazy_sweep();
            Phase::Sweeping(memory.blocks.blocks().start)
        })
    }

    fn sweep(&mut self, from: usize, compaction: &mut Compaction, context: &mut Context) -> Phase {
        let (space, number, color) = (context.space, context.number, self.white.next());
        let tally = &self.worker[0].lock().tally;
        context.tables.memory(|memory| {
            let end = memory.blocks.extent().min(from + BLOCKS);
            for block in (from..end).map(Block::new) {
                let tally = tally.get(block.index()).copied().unwrap_or_default();
                let leaves = |holes| {
                    let takes =
                        self.chooser.as_mut().is_some_and(|it| it.takes(tally.total(), holes));
                    takes.then(|| compaction.choose(block)).is_some()
                };
                memory.blocks.sweep_lazily(space, block, tally.total(), number, sort_holes, leaves);
                self.live_bytes += usize::from(tally.marked);
                if color.is_due_for_erasing() {
                    space.erase_stale_marks(block, space.marks(color, color).keeping_aged());
                }
            }
            if end == memory.blocks.extent() { Phase::Done } else { Phase::Sweeping(end) }
        })
    }
}

fn new_trace<'a, 'c: 'a>(
    white: Color,
    workers: &'a [Mutex<Worker>],
    waiting: &'a Mutex<Waiting>,
    large: &'a LargeObjects,
    &Context { config, space, .. }: &Context<'c>,
) -> Trace<'a> {
    Trace {
        kind: CollectionKind::Full,
        stress: false,
        scope: Scope::None,
        tagging: config.tagging,
        locator: Locator { space, large, marks: space.concurrent_marks(white, white.next()) },
        destinations: Mutex::new(None),
        workers,
        crew: None,
        shared: false.into(),
        movable_roots: Vec::new(),
        held: Default::default(),
        awaited: Mutex::default(),
        waiting: Some(waiting),
    }
}
