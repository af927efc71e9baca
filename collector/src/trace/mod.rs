//! Tracing: finding the roots, then marking or evacuating all that they reach.

mod concurrent;
mod crew;
mod ephemerons;
mod evacuate;
mod held;
mod inner_loop;
mod item;
#[cfg(all(test, loom))]
mod loom_tests;
mod roots;
mod tasks;
mod tracer;
mod wholesale;
mod work;
mod worker;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

pub(crate) use concurrent::Waiting;
pub(crate) use crew::Crew;
use ephemerons::AwaitedKeys;
pub(crate) use evacuate::Destinations;
use held::Held;
use item::Item;
use roots::ROOTS_IN_BATCH;
pub use roots::{Contents, Origin, Roots};
pub(crate) use roots::{MovableRoot, RootRecord, Scope, Strength};
use tracer::{Progress, Tracer};
use work::SharedWork;
pub(crate) use worker::{Referrer, Worker};

use crate::address::Slot;
use crate::object::Object;
use crate::report::CollectionKind;
use crate::space::{Block, BlockState, Locator};
use crate::sync::Mutex;
use crate::tagging::Tagging;

/// Scanning this many objects takes about as long as waking a worker.
const ALONE: usize = 8192;
/// Under stress, so that small programs exercise the workers too.
const ALONE_UNDER_STRESS: usize = 256;

/// One collection's trace. Worker 0 is the collecting thread.
pub(crate) struct Trace<'a> {
    pub kind: CollectionKind,
    pub stress: bool,
    pub scope: Scope,
    pub tagging: Tagging,
    pub locator: Locator<'a>,
    /// `None` if nothing is evacuated.
    pub destinations: Mutex<Option<Destinations<'a>>>,
    pub workers: &'a [Mutex<Worker>],
    pub crew: Option<&'a Crew>,
    /// Whether any other worker has taken part.
    pub shared: AtomicBool,
    /// Empty until all roots have been found.
    pub movable_roots: Vec<MovableRoot>,
    pub held: Held,
    pub awaited: Mutex<AwaitedKeys>,
    /// For marking beside the program, the ephemerons that wait.
    pub waiting: Option<&'a Mutex<Waiting>>,
}

/// Runs `$body` with the tracer that is compiled for this trace's tagging.
macro_rules! with_tracer {
    ($trace:expr, $worker:expr, $shared:literal, |$tracer:ident| $body:expr) => {{
        let worker = &mut *$trace.workers[$worker].lock();
        if $trace.tagging == Tagging::NONE {
            let mut $tracer = Tracer::<$shared, false>::new($trace, worker);
            $body
        } else {
            let mut $tracer = Tracer::<$shared, true>::new($trace, worker);
            $body
        }
    }};
}
use with_tracer;

impl Trace<'_> {
    /// The blocks whose objects this collection must reach to keep.
    fn condemned(&self) -> BlockState {
        BlockState::LARGE
            | match self.kind {
                CollectionKind::Minor => BlockState::YOUNG,
                CollectionKind::Full => BlockState::SMALL,
            }
    }

    /// The blocks into which references must be looked at.
    fn followed(&self) -> BlockState {
        self.condemned()
            | match self.scope {
                Scope::None => BlockState::UNUSED,
                Scope::Leaving => BlockState::LEAVING,
                Scope::Changed | Scope::All => BlockState::SMALL,
            }
    }

    /// Runs `scan` on each of `tasks` sets of roots. Nothing moves meanwhile, since any of them
    /// may pin an object that another refers to.
    pub fn find_roots(&self, tasks: usize, share: bool, scan: impl Fn(usize, &mut Roots) + Sync) {
        let next = AtomicUsize::new(0);
        let take_tasks = |worker: usize| {
            let worker = &mut *self.workers[worker].lock();
            let mut roots = Roots::tracing(self, worker);
            while let task = next.fetch_add(1, Relaxed)
                && task < tasks
            {
                scan(task, &mut roots);
            }
        };
        if share { self.share(&take_tasks) } else { take_tasks(0) }
    }

    /// Calls `visit` on the exact roots found so far whose objects may move.
    pub fn for_each_movable_root(&self, mut visit: impl FnMut(Slot)) {
        for worker in self.used_workers() {
            worker.lock().movable_roots.iter().for_each(|root| visit(root.slot));
        }
    }

    /// Queues a block whose dirty lines are roots.
    pub fn add_dirty_block(&self, worker: &mut Worker, block: Block) {
        worker.stack.push(Item::dirty_block(self.locator.space.span_of(block).start));
    }

    /// Gathers what the workers have found, and queues the movable roots. Objects may move now.
    pub fn queue_roots(&mut self) {
        let first = &mut *self.workers[0].lock();
        self.used_workers()[1..].iter().for_each(|other| first.take_roots_of(&mut other.lock()));
        self.movable_roots = std::mem::take(&mut first.movable_roots);
        first.stack.extend((0..self.movable_roots.len()).step_by(ROOTS_IN_BATCH).map(Item::roots));
    }

    /// Returns the list of roots for reuse, and how many workers hold results.
    pub fn finish(self) -> usize {
        let workers = self.used_workers().len();
        self.held.end(self.locator.space);
        self.workers[0].lock().movable_roots = self.movable_roots;
        workers
    }

    /// Traces from `slots`, which hold references or immediates, once the roots are queued.
    pub fn add_slots(&self, slots: impl IntoIterator<Item = Slot>) {
        with_tracer!(self, 0, false, |tracer| tracer.visit_slots(slots));
    }

    /// Keeps `object`, once the roots are queued. Returns where it is now.
    pub fn keep(&self, object: Object) -> Object {
        with_tracer!(self, 0, false, |tracer| tracer.reach(object))
    }

    /// Traces until nothing is queued: alone at first, and with the crew if that proves worth it.
    pub fn drain(&self) {
        let budget = match (self.workers.len(), self.stress) {
            (1, _) => usize::MAX,
            (_, true) => ALONE_UNDER_STRESS,
            (_, false) => ALONE,
        };
        if with_tracer!(self, 0, false, |tracer| tracer.drain_alone(budget)) == Progress::Done {
            return;
        }
        let work = SharedWork::new();
        self.share(&|index| {
            with_tracer!(self, index, true, |tracer| tracer.drain_shared(&work, index == 0))
        });
    }

    fn drain_alone(&self) {
        with_tracer!(self, 0, false, |tracer| tracer.drain_alone(usize::MAX));
    }

    fn share(&self, job: &(dyn Fn(usize) + Sync)) {
        self.shared.store(true, Relaxed);
        self.crew.map_or_else(|| job(0), |crew| crew.run(self.workers.len(), job));
    }

    /// The bytes of the objects reached so far. It takes time in proportion to the heap.
    pub fn reached_bytes(&self) -> usize {
        self.used_workers().iter().map(|worker| worker.lock().reached_bytes()).sum()
    }

    /// The workers that may hold results.
    pub fn used_workers(&self) -> &[Mutex<Worker>] {
        if self.shared.load(Relaxed) { self.workers } else { &self.workers[..1] }
    }

    /// Where `object` is now, or `None` if the trace has not reached it.
    pub fn survivor(&self, object: Object) -> Option<Object> {
        let state = self.locator.space.state_at(object.address());
        if !state.has(self.condemned()) || self.locator.marks.is_marked(object) {
            return Some(object);
        }
        if state.has(BlockState::EVACUATING) { object.forwarded(self.locator.marks) } else { None }
    }
}
