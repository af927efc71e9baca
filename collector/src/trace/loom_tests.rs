//! Work termination, the crew, forwarding and publication, in every interleaving.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use loom::sync::atomic::{AtomicBool, AtomicUsize, fence};
use loom::thread;

use super::tasks::Tasks;
use super::tracer::Tracer;
use super::work::SharedWork;
use super::{Crew, Destinations, Item, Scope, Trace, Worker, inner_loop};
use crate::address::{Address, Slot, WORD};
use crate::object::{Class, Header, Kind, Object, Shape};
use crate::report::CollectionKind;
use crate::space::{
    BLOCK_BYTES, BlockPool, BlockState, Color, LargeObjects, Locator, Space, UNUSED_START,
};
use crate::sync::{Mutex, shadow};
use crate::tagging::Tagging;

fn model(test: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(3);
    builder.check(test);
}

#[test]
fn no_worker_stops_while_work_remains() {
    /// A batch of depth `n` leads to one of depth `n - 1`.
    fn work(shared: &(SharedWork<usize>, AtomicUsize), first: Option<usize>) {
        let (work, done) = shared;
        let mut batch = first.or_else(|| work.take());
        while let Some(depth) = batch {
            if depth > 0 {
                work.offer(depth - 1);
            }
            done.fetch_add(1, Relaxed);
            work.finish();
            batch = work.take();
        }
        assert_eq!(done.load(Relaxed), 3);
    }
    model(|| {
        let shared = Arc::new((SharedWork::new(), AtomicUsize::new(0)));
        let theirs = Arc::clone(&shared);
        let helper = thread::spawn(move || work(&theirs, None));
        work(&shared, Some(2));
        helper.join().unwrap();
    });
}

#[test]
fn whoever_waits_for_tasks_sees_each_done_once() {
    fn work((tasks, counts): &(Tasks<usize>, [AtomicUsize; 2])) {
        tasks.take_part(|&task| _ = counts[task].fetch_add(1, Relaxed));
        tasks.wait();
        assert_eq!(counts.each_ref().map(|it| it.load(Relaxed)), [4, 1]);
    }
    model(|| {
        let shared = Arc::new((Tasks::new(&[0, 0, 0, 0, 1]), Default::default()));
        let theirs = Arc::clone(&shared);
        let helper = thread::spawn(move || work(&theirs));
        work(&shared);
        helper.join().unwrap();
    });
}

#[test]
fn a_helper_runs_a_job_wholly_or_not_at_all() {
    model(|| {
        let crew = Crew::new();
        let shared = Arc::clone(&crew.shared);
        let helper = thread::spawn(move || shared.serve());
        for _ in 0..2 {
            let [begun, ended] = [AtomicUsize::new(0), AtomicUsize::new(0)];
            crew.run(2, &|worker| {
                begun.fetch_add(1 << worker, Relaxed);
                ended.fetch_add(1 << worker, Relaxed);
            });
            assert!(matches!((begun.load(Relaxed), ended.load(Relaxed)), (1, 1) | (3, 3)));
        }
        drop(crew);
        helper.join().unwrap();
    });
}

#[test]
fn a_chore_is_not_lost_when_assigned_anew_and_ends_before_its_crew() {
    model(|| {
        let (crew, calls) = (Crew::new(), Arc::new(AtomicUsize::new(0)));
        let shared = Arc::clone(&crew.shared);
        let helper = thread::spawn(move || shared.serve());
        let work = Arc::new(Mutex::new(0));
        for _ in 0..2 {
            *work.lock() += 1;
            let (work, calls) = (Arc::clone(&work), Arc::clone(&calls));
            crew.assign(Arc::new(move || {
                *work.lock() = 0;
                calls.fetch_add(1, Relaxed);
                false
            }));
        }
        while *work.lock() != 0 {
            thread::yield_now();
        }
        drop(crew);
        let at_end = calls.load(Relaxed);
        helper.join().unwrap();
        assert_eq!(calls.load(Relaxed), at_end);
    });
}

/// The header of the object that the tests below race on.
const HEADER: Header = Header::new(Kind::Bitmap, 2, 0);

/// Runs `theirs` on another thread beside `ours`.
fn race<T: 'static, U>(theirs: impl FnOnce() -> T, ours: impl FnOnce() -> U) -> (T, U) {
    let theirs: Box<dyn FnOnce() -> T + '_> = Box::new(theirs);
    // SAFETY: only the lifetime changes, and the thread is joined below.
    let theirs = unsafe {
        std::mem::transmute::<Box<dyn FnOnce() -> T + '_>, Box<dyn FnOnce() -> T>>(theirs)
    };
    let (other, ours) = (thread::spawn(theirs), ours());
    (other.join().unwrap(), ours)
}

/// Where the first object of the block with that `index` is, or would be.
fn first_object(space: &Space, index: usize) -> Object {
    // SAFETY: the tests commit these blocks, and look at a header before they use more.
    unsafe { Object::at(space.address(UNUSED_START + index * BLOCK_BYTES + WORD)) }
}

/// A minor collection by two workers, which must evacuate one object, into at most `spare_blocks`.
fn model_evacuation(
    class: Class,
    spare_blocks: usize,
    test: impl Fn(&Trace, Object) + Send + Sync + 'static,
) {
    model(move || {
        let (space, mut pool) = (&Space::reserve(0, false).unwrap(), BlockPool::new(false));
        let block = pool.take_empty(space, class).unwrap().block;
        let young = BlockState::small(class) | BlockState::YOUNG | BlockState::UNMARKED;
        space.set_state(block, young | BlockState::EVACUATING);
        let marks = space.marks(Color::FIRST, Color::FIRST);
        // SAFETY: as in `first_object`.
        let bare = |index| unsafe {
            Object::of_class(first_object(space, index).start() + class.bytes(), class)
        };
        let first = |index| if class.is_bare() { bare(index) } else { first_object(space, index) };
        let object = first(0);
        if class.is_bare() {
            shadow::add(object.slot(0).word());
        } else {
            object.set_header(HEADER);
        }
        (0..=2).for_each(|index| marks.shadow(space, first(index)));
        let workers = [Worker::default(), Worker::default()].map(Mutex::new);
        workers
            .iter()
            .for_each(|worker| worker.lock().tally.resize(pool.extent() + 2, Default::default()));
        let limit = (1 + spare_blocks) * BLOCK_BYTES;
        let trace = Trace {
            kind: CollectionKind::Minor,
            stress: false,
            scope: Scope::None,
            tagging: Tagging::NONE,
            locator: Locator { space, large: &LargeObjects::default(), marks },
            destinations: Mutex::new(Some(Destinations { pool: &mut pool, limit })),
            workers: &workers,
            crew: None,
            shared: true.into(),
            movable_roots: Vec::new(),
            held: Default::default(),
            awaited: Mutex::default(),
            waiting: None,
        };
        test(&trace, object);
        shadow::clear();
    });
}

/// Evacuates by the general path, and looks at the copy as a scan would.
fn evacuate(trace: &Trace, worker: usize, object: Object) -> Object {
    let now = Tracer::<true, false>::new(trace, &mut trace.workers[worker].lock()).evacuate(object);
    assert!(now == object || now.is_bare() || now.header() == HEADER);
    now
}

/// The same by the inner loop, into the third block.
fn evacuate_in_inner_loop(trace: &Trace, worker: usize, object: Object) -> Object {
    let (worker, Locator { space, marks, .. }) =
        (&mut *trace.workers[worker].lock(), trace.locator);
    let mut word = object.address().get();
    // SAFETY: the word outlives the slot.
    let slot = unsafe { Slot::new(Address::new((&raw mut word).expose_provenance())) };
    let start = first_object(space, 2).start();
    *worker.evacuator.free() = start..start + HEADER.bytes();
    worker.stack.push(Item::slot(slot));
    inner_loop::run::<true, false>(worker, marks, trace.tagging, [trace.condemned(); 2]);
    // It leaves the slot to the general path if another worker holds the claim.
    Tracer::<true, false>::new(trace, worker).drain_alone(usize::MAX);
    // SAFETY: the slot has followed the object.
    let now = unsafe { Object::at(Address::new(slot.load())) };
    assert!(now == object || now.header() == HEADER);
    now
}

#[test]
fn racing_workers_agree_where_an_object_is_and_see_its_copy() {
    for spare_blocks in [0, 1] {
        for other in [evacuate, evacuate_in_inner_loop] {
            model_evacuation(Class::HEADED, spare_blocks, move |trace, object| {
                let (theirs, ours) =
                    race(|| other(trace, 1, object), || evacuate(trace, 0, object));
                assert_eq!(theirs, ours);
                assert!(spare_blocks == 0 || ours != object);
            });
        }
    }
}

#[test]
fn racing_workers_agree_where_a_bare_object_is() {
    for spare_blocks in [0, 1] {
        model_evacuation(Class::of(2 * WORD, 0), spare_blocks, move |trace, object| {
            let (theirs, ours) = race(|| evacuate(trace, 1, object), || evacuate(trace, 0, object));
            assert!(theirs == ours && (ours == object) == (spare_blocks == 0));
        });
    }
}

#[test]
fn a_worker_that_finds_a_copy_by_its_mark_sees_its_header() {
    model_evacuation(Class::HEADED, 1, |trace, object| {
        let place = first_object(trace.locator.space, 1).address();
        let find = || trace.locator.marks.object_at(place).map(Object::header);
        let (copy, found) = race(|| evacuate(trace, 1, object), find);
        assert_eq!(copy.address(), place);
        assert!(found.is_none_or(|header| header == HEADER));
    });
}

#[test]
fn a_reference_that_is_published_by_a_plain_store_leads_to_its_header() {
    model(|| {
        let space = &Space::reserve(0, false).unwrap();
        BlockPool::new(false).take_empty(space, Class::HEADED).unwrap();
        let (object, is_published) = (first_object(space, 0), AtomicBool::new(false));
        shadow::add(object.header_word());
        let allocate = || {
            // SAFETY: the block is empty, and nothing else writes it.
            unsafe { Shape::plain(WORD, 0).place(object.start()) };
            is_published.store(true, Relaxed);
        };
        race(allocate, || {
            if is_published.load(Relaxed) {
                // Processors order a load after the one that gave its address. Loom must be told.
                fence(Acquire);
                assert_eq!(object.header(), HEADER);
            }
        });
        shadow::clear();
    });
}
