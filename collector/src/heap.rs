//! The heap, and what can be done with it that never waits for a collection.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::address::{Address, Slot};
use crate::collection::Collector;
use crate::config::{Config, ConfigError};
use crate::ends::Ends;
use crate::fast_path::{Barrier, HeapBounds, StopFlag};
use crate::host::Host;
use crate::marking::{Dying, Marking};
use crate::notes::{NoteTable, Notes};
use crate::object::Object;
use crate::policy::dice::Dice;
use crate::policy::{Memory, machine};
use crate::registry::{Finalizer, Handle, NewlyTracked, Pattern, Profile, Registry};
use crate::report::Totals;
use crate::space::{Space, mix};
use crate::sync::{Mutex, MutexGuard, PoliteMutex};
use crate::thread_record::ThreadRecord;
use crate::trace::Crew;
use crate::world::{Stopped, World};

/// A heap smaller than this is collected before a worker could wake, so none is started.
const WORTH_WORKERS: usize = 3 << 19;

/// A garbage-collected heap. Threads use it through a [`Mutator`](crate::Mutator).
///
/// A method here that takes or returns a reference must be called by an attached, running thread.
pub struct Heap {
    pub(crate) config: Config,
    pub(crate) host: Box<dyn Host>,
    pub(crate) space: Space,
    // Locks are taken in the order of these six fields.
    pub(crate) world: World<ThreadRecord>,
    pub(crate) collector: Mutex<Collector>,
    pub(crate) marking: Mutex<Marking>,
    pub(crate) memory: PoliteMutex<Memory>,
    pub(crate) registry: PoliteMutex<Registry>,
    pub(crate) newly_tracked: NewlyTracked,
    note_table: NoteTable,
    pub(crate) totals: Totals,
    pub(crate) dice: Dice,
    /// Open regions without collection. A pause reads it after stopping the threads that write it.
    pub(crate) regions: AtomicUsize,
    pub(crate) workers_started: AtomicBool,
    pub(crate) ends: Ends,
    pub(crate) dying: Dying,
    pub(crate) flag: &'static StopFlag,
    /// Counted only under stress.
    allocations: AtomicU64,
}

impl Heap {
    /// Does the part of [`new`](Self::new) that takes the dynamic loader's lock, for a caller that
    /// will hold a lock of its own.
    pub fn prepare() {
        crate::sync::prepare_timeouts();
    }

    /// A new heap. Compiled code polls `flag`.
    pub fn new(
        config: Config,
        host: impl Host,
        flag: &'static StopFlag,
    ) -> Result<Self, ConfigError> {
        config.check()?;
        let limit = config.max_heap.unwrap_or_else(machine::heap_limit);
        let stress = config.stress.is_some();
        // With a goal, huge pages must first prove quick to fault in.
        let space =
            Space::reserve(machine::highest_limit(limit), !stress && config.max_pause.is_none())
                .map_err(ConfigError::Reservation)?;
        let mut memory = Memory::new(&space, limit, stress);
        memory.growth_percent = config.heap_growth;
        let collector = Collector::new(config.max_pause);
        if let Some(pacing) = &collector.pacing {
            memory.limit_nursery(pacing.nursery(false, false));
            memory.trim_step = pacing.most_nursery();
        }
        Ok(Self {
            config,
            host: Box::new(host),
            space,
            world: World::new(flag),
            collector: Mutex::new(collector),
            marking: Mutex::default(),
            dying: Dying::default(),
            flag,
            memory: PoliteMutex::new(memory),
            registry: PoliteMutex::default(),
            newly_tracked: NewlyTracked::default(),
            note_table: NoteTable::default(),
            totals: Totals::default(),
            dice: Dice::default(),
            regions: AtomicUsize::new(0),
            workers_started: AtomicBool::new(false),
            ends: Ends::new(limit),
            allocations: AtomicU64::new(0),
        })
    }

    /// Points the inline write barrier and its filters at this heap, before any thread attaches.
    pub fn connect(&'static self, barrier: &Barrier, bounds: &HeapBounds) {
        bounds.connect(&self.space);
        barrier.connect(&self.space);
    }

    /// The settings in force.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Changes the limit. If the heap is past it, the next allocation of a block collects.
    pub fn set_max_heap(&self, bytes: usize) -> Result<(), ConfigError> {
        Config { max_heap: Some(bytes), ..self.config.clone() }.check()?;
        if bytes > self.space.capacity() {
            return Err(ConfigError::Field(
                "max_heap_bytes is more than the heap has address space for",
            ));
        }
        self.ends.fit_limit(bytes);
        let mut memory = self.memory.lock();
        memory.limit = bytes;
        memory.trim(&self.space);
        Ok(())
    }

    /// Changes [`Config::heap_growth`], from the next full collection on.
    pub fn set_heap_growth(&self, percent: usize) -> Result<(), ConfigError> {
        Config { heap_growth: percent, ..self.config.clone() }.check()?;
        self.memory.lock().growth_percent = percent;
        Ok(())
    }

    /// Whether `address` lies in the heap's reservation.
    #[inline]
    pub fn contains(&self, address: Address) -> bool {
        self.space.contains(address)
    }

    /// The object that `word` refers to, with or without its tags. `None` for an immediate, for
    /// null and for any other address outside the heap.
    ///
    /// # Safety
    /// A word that points into the heap must point at the start of a live object. The result must
    /// not be used once the thread has reached a safepoint, unless the object is known to have stayed.
    #[inline]
    pub unsafe fn object(&self, word: usize) -> Option<Object> {
        let address = self.config.tagging.target(word).unwrap_or(Address::new(word));
        let is_object = self.contains(address) && address.get().is_multiple_of(8);
        // SAFETY: the caller's promise.
        is_object
            .then(|| unsafe { Object::of_class(address, self.space.state_at(address).class()) })
    }

    /// The target of a weak reference or the key of an ephemeron, or 0 once it has died. `None` if
    /// the object is neither.
    #[inline]
    pub fn weak_target(&self, weak: Object) -> Option<usize> {
        self.dying.key_of(&self.space, &self.config.tagging, weak)
    }

    /// The value of an ephemeron, or 0 once its key has died. `None` if the object is not one.
    #[inline]
    pub fn ephemeron_value(&self, ephemeron: Object) -> Option<usize> {
        let (key, value) = (ephemeron.weak_target()?, ephemeron.ephemeron_value()?);
        Some(if self.weak_target(ephemeron)? == key { value } else { 0 })
    }

    /// The write barrier, for the `bytes` at `start` that have just been written. No safepoint
    /// may come between. Memory outside the heap is ignored.
    ///
    /// # Safety
    /// The caller must be an attached thread that is running, or the host while it reports roots or
    /// the world resumes.
    #[inline]
    pub unsafe fn remember(&self, start: Address, bytes: usize) {
        self.space.remember(&(start..start + bytes));
    }

    /// Says that `word` is about to be kept as a reference, and may point just past the object that
    /// it was derived from. No safepoint may come between.
    #[inline]
    pub fn note_end(&self, word: usize) {
        self.ends.note(&self.space, self.config.tagging.pointee(word));
    }

    #[inline]
    pub(crate) fn pads_objects(&self) -> bool {
        self.ends.are_objects_padded()
    }

    pub(crate) fn review_ends(&self, world: Option<&Stopped>) {
        self.ends.review(|| self.host.are_ends_noted(world));
    }

    /// The places outside the heap where references have been stored.
    #[inline]
    pub fn notes(&self) -> Notes<'_> {
        Notes::new(&self.note_table, &self.space)
    }

    /// The values of the noted words.
    pub fn noted_words(&self) -> Vec<usize> {
        let mut words = Vec::new();
        // Collections scan under this lock too.
        let _turn = self.registry.lock();
        self.notes().scan(None, false, |word| words.push(word));
        words
    }

    /// A hash of the object that `word` refers to, which stays the same when it moves. Anything
    /// else is hashed by its value.
    ///
    /// # Safety
    /// As for [`object`](Self::object).
    pub unsafe fn hash(&self, word: usize) -> u64 {
        // SAFETY: the caller's promise.
        let object = unsafe { self.object(word) };
        object.map_or_else(|| mix(word as u64), |it| self.space.identity_hash(it))
    }

    /// Makes `slot`, which lies outside the heap, a root. Calls nest.
    pub fn add_root(&self, slot: Slot) {
        self.registry.lock().add_root(slot);
    }

    /// Undoes one [`add_root`](Self::add_root). Returns false if there was none.
    pub fn remove_root(&self, slot: Slot) -> bool {
        let was_root = self.registry.lock().remove_root(slot);
        if was_root {
            self.notes().forget_reference(slot.address());
        }
        was_root
    }

    /// A handle that holds `word`.
    pub fn new_handle(&self, word: usize) -> Handle<'_> {
        self.registry.lock().handles.create(word)
    }

    /// Frees `handle`. Returns false if it was free already, or is another heap's.
    pub fn free_handle(&self, handle: Handle) -> bool {
        self.registry.lock().handles.free(handle)
    }

    /// Keeps the object that `word` points at or into alive and in place. Pins nest. Returns the
    /// address without its tags.
    pub fn pin(&self, word: usize) -> Address {
        let address = self.pinned_address(word);
        self.registry.lock().pins.pin(address);
        address
    }

    /// Undoes one [`pin`](Self::pin). Returns false if there was none.
    pub fn unpin(&self, word: usize) -> bool {
        self.registry.lock().pins.unpin(self.pinned_address(word))
    }

    /// Sets, replaces or cancels the finalizer of `object`.
    pub fn set_finalizer(&self, object: Object, finalizer: Option<Finalizer>) {
        self.registry_for_setting().finalizers.set(&self.space, object, finalizer);
    }

    /// The address of the next object to finalize. From here on only the caller's own roots keep it.
    pub fn pop_finalizer(&self) -> Option<(Address, Finalizer)> {
        let (object, finalizer) = self.registry.lock().finalizers.pop()?;
        Some((object.address(), finalizer))
    }

    /// Has profiles, snapshots and messages call the objects that match `pattern` by `name`.
    pub fn name(&self, pattern: Pattern, name: &str) {
        self.registry.lock().names.add(pattern, name);
    }

    /// The heap profile with no collection, so what has died since the last counts as in use.
    /// [`Snapshot::profile`](crate::Snapshot::profile) does better.
    pub fn rough_profile(&self) -> Profile {
        let registry = self.registry.lock();
        registry.samples.rough_profile(&registry.names)
    }

    /// The names that [`stat`](Self::stat) knows.
    pub fn stat_names() -> impl Iterator<Item = &'static str> {
        STATS.iter().map(|(name, _)| *name)
    }

    /// A counter, by name.
    pub fn stat(&self, name: &str) -> Option<u64> {
        STATS.iter().find(|(known, _)| *known == name).map(|(_, read)| read(self))
    }

    /// The registry, for a caller that will look an object up in a table.
    pub(crate) fn registry_for_setting(&self) -> MutexGuard<'_, Registry> {
        let mut registry = self.registry.lock();
        if self.config.max_pause.is_some() {
            registry.index_a_few();
        }
        registry
    }

    pub(crate) fn is_collection_forbidden(&self) -> bool {
        self.regions.load(Relaxed) > 0
    }

    #[inline]
    pub(crate) fn is_stress_due(&self) -> bool {
        let count = || self.allocations.fetch_add(1, Relaxed) + 1;
        self.config.stress.is_some_and(|period| count().is_multiple_of(period))
    }

    /// Whether the caller is the one who must now [`start_workers`](Self::start_workers).
    pub(crate) fn are_workers_due(&self) -> bool {
        let needed =
            || self.config.stress.is_some() || self.memory.lock().used_bytes() >= WORTH_WORKERS;
        !self.workers_started.load(Relaxed) && needed() && !self.workers_started.swap(true, Relaxed)
    }

    pub(crate) fn start_workers(&self) {
        let crew = Crew::start(self.config.workers.unwrap_or_else(machine::workers) - 1);
        self.collector.lock().crew = crew;
    }

    /// A process whose threads have all called `pthread_exit` ends only when the workers have too.
    pub(crate) fn dismiss_workers(&self) {
        if self.workers_started.load(Relaxed) {
            self.collector.lock().crew = Crew::new();
            self.workers_started.store(false, Relaxed);
        }
    }

    fn pinned_address(&self, word: usize) -> Address {
        let tagging = &self.config.tagging;
        let has_low_tags = tagging.address_mask & 7 != 7;
        if has_low_tags { tagging.untagged(word) } else { tagging.pointee(word) }
    }
}

type Stat = (&'static str, fn(&Heap) -> u64);

const STATS: &[Stat] = &[
    ("collections", |heap| heap.totals.collections.load(Relaxed)),
    ("full_collections", |heap| heap.totals.full_collections.load(Relaxed)),
    ("minor_collections", |heap| {
        let full = heap.totals.full_collections.load(Relaxed);
        heap.totals.collections.load(Relaxed).saturating_sub(full)
    }),
    ("objects_moved", |heap| heap.totals.objects_moved.load(Relaxed)),
    ("live_bytes", |heap| heap.totals.live_bytes.load(Relaxed)),
    ("heap_bytes", |heap| heap.memory.lock().resident_bytes() as u64),
    ("heap_limit_bytes", |heap| heap.memory.lock().limit as u64),
    ("allocated_bytes", |heap| {
        heap.totals.allocated_bytes.load(Relaxed) + heap.memory.lock().young_bytes as u64
    }),
    ("outside_bytes", |heap| heap.registry.lock().outside_bytes() as u64),
    ("finalizers_queued", |heap| heap.registry.lock().finalizers.queued() as u64),
    ("aging_collections", |heap| heap.totals.aging_collections.load(Relaxed)),
    ("marking_cycles", |heap| heap.totals.marking_cycles.load(Relaxed)),
    ("compaction_steps", |heap| heap.totals.compaction_steps.load(Relaxed)),
    ("pauses_over_goal", |heap| heap.totals.pauses_over_goal.load(Relaxed)),
    ("frames_walked", |heap| heap.totals.frames_walked.load(Relaxed)),
    ("noted_words_read", |heap| heap.totals.noted_words_read.load(Relaxed)),
    ("root_scan_ns", |heap| heap.totals.root_scan_ns.load(Relaxed)),
    ("stop_total_ns", |heap| heap.totals.stop_total_ns.load(Relaxed)),
    ("pause_total_ns", |heap| heap.totals.pause_total_ns.load(Relaxed)),
    ("pause_max_ns", |heap| heap.totals.pause_max_ns.load(Relaxed)),
];
