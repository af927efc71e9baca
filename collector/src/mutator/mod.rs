//! An attached thread, and all that it can do that may wait for a collection.

mod allocate;
mod bare;
mod nursery;
mod sampling;

use std::cell::{Cell, RefCell, RefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

pub use allocate::OutOfMemory;
use nursery::Nursery;

use crate::address::Address;
use crate::collection::{Answer, Request};
use crate::fast_path::Tlab;
use crate::heap::Heap;
use crate::host::{StackTop, ThreadContext};
use crate::inspect::Snapshot;
use crate::object::{Layout, Object, Shape};
use crate::registry::Releases;
use crate::report::CollectionKind;
use crate::thread_record::ThreadRecord;
use crate::world::Member;

/// An attached thread. Dropping it detaches the thread, which must not be blocked.
///
/// A method that takes a [`StackTop`] is a safepoint: the host may be asked to scan the thread's
/// stack from there before it returns.
pub struct Mutator<'h> {
    heap: &'h Heap,
    pub(crate) member: Arc<Member<ThreadRecord>>,
    /// How deep the thread is in regions without collection.
    pub(crate) regions: Cell<usize>,
    may_use_reserve: Cell<bool>,
    nursery: RefCell<Nursery>,
}

impl Heap {
    /// Attaches the calling thread, whose compiled code allocates from `tlab`.
    ///
    /// # Safety
    /// No other thread or mutator may use `tlab` until this one is dropped, which must come before the heap is.
    pub unsafe fn attach(&self, tlab: &'static Tlab, context: ThreadContext) -> Mutator<'_> {
        let thread = ThreadRecord {
            context,
            tlab,
            top: AtomicUsize::new(0),
            saved_limit: AtomicUsize::new(0),
            saved_gap: AtomicUsize::new(0),
            held: Default::default(),
            has_memory: AtomicBool::new(false),
            taken_bytes: AtomicUsize::new(0),
        };
        thread.give_up_memory();
        Mutator {
            heap: self,
            member: self.world.attach(thread),
            regions: Cell::new(0),
            may_use_reserve: Cell::new(false),
            nursery: RefCell::default(),
        }
    }
}

impl Mutator<'_> {
    /// Lets a waiting collection run.
    #[inline]
    pub fn poll(&self, top: StackTop) {
        self.set_top(top);
        self.heap.world.poll(&self.member);
    }

    /// Lets collections run until [`leave_blocking`](Self::leave_blocking). Its buffer is closed.
    ///
    /// # Safety
    /// Meanwhile the thread must leave alone the heap, this mutator, and the stack from `top` outwards.
    #[inline]
    pub unsafe fn enter_blocking(&self, top: StackTop) {
        let thread = &self.member.data;
        self.set_top(top);
        thread.saved_limit.store(thread.tlab.headed.limit().get(), Relaxed);
        thread.saved_gap.store(thread.tlab.gap.load(Relaxed), Relaxed);
        thread.tlab.close();
        self.heap.world.enter_blocking(&self.member);
    }

    /// Waits for the pause to end, if there is one, and lets the thread use the heap again.
    #[inline]
    pub fn leave_blocking(&self) {
        let thread = &self.member.data;
        self.heap.world.leave_blocking(&self.member);
        thread.tlab.headed.set_limit(Address::new(thread.saved_limit.load(Relaxed)));
        thread.tlab.gap.store(thread.saved_gap.load(Relaxed), Relaxed);
    }

    /// Collects now. Returns false if a region without collection forbids it.
    pub fn collect(&self, top: StackTop, kind: CollectionKind) -> bool {
        self.set_top(top);
        self.pause(&mut Request::Collection(kind))
    }

    /// Runs a full collection, and then `inspect` in the same pause. Returns false if a region
    /// without collection forbids it.
    pub fn inspect(&self, top: StackTop, mut inspect: impl FnMut(&Snapshot)) -> bool {
        self.set_top(top);
        self.pause(&mut Request::Inspection { inspect: &mut inspect, may_reuse: false })
    }

    /// The same, but a full collection that no allocation has followed is not repeated.
    pub fn inspect_lazily(&self, top: StackTop, mut inspect: impl FnMut(&Snapshot)) -> bool {
        self.set_top(top);
        self.pause(&mut Request::Inspection { inspect: &mut inspect, may_reuse: true })
    }

    /// As [`allocate`](Self::allocate), for a layout that [is tracked](Layout::is_tracked).
    #[inline]
    pub fn allocate_tracked(
        &self,
        top: StackTop,
        layout: &'static Layout,
        count: usize,
    ) -> Result<Address, OutOfMemory> {
        let (object, _) = self.allocate_holding(top, &Shape::of_layout(layout, count), [0; 2])?;
        let thread = Address::new(Arc::as_ptr(&self.member).addr());
        self.heap.newly_tracked.add(thread, object);
        Ok(object.address())
    }

    /// A new weak reference to `target`; see [`Heap::weak_target`].
    ///
    /// # Safety
    /// `target` must be as [`Heap::object`] demands.
    pub unsafe fn new_weak(&self, top: StackTop, target: usize) -> Result<Address, OutOfMemory> {
        let (weak, [target, _]) = self.allocate_holding(top, &Shape::weak(), [target, 0])?;
        weak.key().store(target);
        Ok(weak.address())
    }

    /// A new ephemeron, which keeps `value` for as long as something else keeps `key`.
    ///
    /// # Safety
    /// Both must be as [`Heap::object`] demands.
    pub unsafe fn new_ephemeron(
        &self,
        top: StackTop,
        key: usize,
        value: usize,
    ) -> Result<Address, OutOfMemory> {
        let (ephemeron, [key, value]) =
            self.allocate_holding(top, &Shape::ephemeron(), [key, value])?;
        ephemeron.key().store(key);
        ephemeron.value().store(value);
        Ok(ephemeron.address())
    }

    /// Says that `object` owns `bytes` outside the heap, in place of any earlier count. They
    /// bring collections on as if they were in it, but do not count against its limit.
    pub fn set_outside_bytes(&self, object: Object, bytes: usize) {
        let before =
            self.heap.registry_for_setting().set_outside_bytes(&self.heap.space, object, bytes);
        let due = {
            let mut memory = self.heap.memory.lock();
            memory.young_bytes = memory.young_bytes.saturating_add(bytes.saturating_sub(before));
            memory.is_collection_due()
        };
        if due && !self.heap.is_collection_forbidden() {
            // The next allocation then collects, however much room the buffer had.
            self.member.data.give_up_memory();
        }
    }

    /// Has later allocations use other memory than the buffer's, in which one may be half done.
    /// The buffer is closed, with `cursor` as its cursor.
    pub fn abandon_buffer(&self, cursor: Address) {
        self.member.data.give_up_memory();
        self.member.data.tlab.headed.set_cursor(cursor);
    }

    /// Until the matching [`allow_collection`](Self::allow_collection), no collection starts on
    /// any thread: the heap grows instead, up to its limit.
    pub fn forbid_collection(&self) {
        self.regions.set(self.regions.get() + 1);
        self.heap.regions.fetch_add(1, Relaxed);
    }

    /// Ends the innermost region without collection. Returns false if the thread is in none.
    pub fn allow_collection(&self) -> bool {
        let Some(depth) = self.regions.get().checked_sub(1) else { return false };
        self.regions.set(depth);
        self.heap.regions.fetch_sub(1, Relaxed);
        true
    }

    /// The thread's share of the nursery. No safepoint may come while it is borrowed.
    #[inline]
    fn nursery(&self) -> RefMut<'_, Nursery> {
        let (mut nursery, has_memory) = (self.nursery.borrow_mut(), &self.member.data.has_memory);
        if !has_memory.load(Relaxed) {
            nursery.reset(self.heap.config.stress.is_some());
            self.member.data.give_up_memory();
            has_memory.store(true, Relaxed);
        }
        nursery
    }

    /// Says where a scan of the stack would begin.
    #[inline]
    pub fn set_top(&self, top: StackTop) {
        self.member.data.top.store(top.0.get(), Relaxed);
    }

    /// Has `request` served by a pause of this thread's own.
    fn pause(&self, request: &mut Request) -> bool {
        loop {
            match self.try_pause(request) {
                Answer::Overtaken => {}
                answer => return answer == Answer::Done,
            }
        }
    }

    fn try_pause(&self, request: &mut Request) -> Answer {
        if self.heap.are_workers_due() {
            // Starting a thread takes the loader's lock, and its holder may be waiting to collect.
            // SAFETY: starting the workers touches no object.
            unsafe { self.enter_blocking(self.member.data.top()) };
            self.heap.start_workers();
            self.leave_blocking();
        }
        let mut releases = Releases::default();
        let answer = self.heap.pause(&self.member, request, &mut releases);
        if !releases.is_empty() {
            // They may wait for a lock whose holder waits for the next collection.
            // SAFETY: a release function does not use the heap.
            unsafe { self.enter_blocking(self.member.data.top()) };
            self.heap.host.run_releases(&mut || releases.run());
            self.leave_blocking();
        }
        answer
    }

    fn allocate_holding(
        &self,
        top: StackTop,
        shape: &Shape,
        values: [usize; 2],
    ) -> Result<(Object, [usize; 2]), OutOfMemory> {
        let ThreadRecord { tlab, held, .. } = &self.member.data;
        // SAFETY: callers fill the new object in before the next safepoint.
        let object_at = |address| unsafe { Object::at(address) };
        if let Some(address) = tlab.try_allocate(shape) {
            return Ok((object_at(address), values));
        }
        held.iter().zip(values).for_each(|(word, value)| word.store(value, Relaxed));
        let object = self.allocate(top, shape);
        let values = held.each_ref().map(|word| word.swap(0, Relaxed));
        Ok((object_at(object?), values))
    }
}

impl Drop for Mutator<'_> {
    fn drop(&mut self) {
        self.heap.regions.fetch_sub(self.regions.get(), Relaxed);
        self.member.data.give_up_memory();
        if self.heap.world.detach(&self.member) == 0 {
            self.heap.dismiss_workers();
        }
    }
}
