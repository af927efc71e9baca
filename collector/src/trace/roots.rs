//! Takes the roots that the host finds.

use super::{Item, Trace, Worker};
use crate::address::{Address, Slot};
use crate::space::{BlockState, Locator};
use crate::tagging::Tagging;

/// Workers share the movable roots out in batches of this many.
pub(super) const ROOTS_IN_BATCH: usize = 128;

/// A root whose object may move, or is young and so slow to find. Finding it waits, so that workers
/// can share that too.
pub(crate) struct MovableRoot {
    pub slot: Slot,
    /// What the slot held: a slot that is reported twice is then still moved only once.
    pub value: usize,
    /// Points at, into or just past the object.
    pub pointer: Address,
}

/// Where a root was found. The verifier and heap snapshots show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A frame that will resume at this address.
    Frame(Address),
    /// The global variable around this address.
    Global(Address),
    /// The thread-local variable at this distance from the host's block for a thread.
    ThreadLocal(usize),
    /// This slot, which the program has made a root.
    Added(Address),
    /// Anything else, in words: "a pin", "a handle".
    Named(&'static str),
}

impl Origin {
    /// What kind of place it is, in words.
    pub const fn in_general(self) -> &'static str {
        match self {
            Self::Frame(_) => "a frame",
            Self::Global(_) => "a global variable",
            Self::ThreadLocal(_) => "a thread-local variable",
            Self::Added(_) => "a root added with rootle_add_root",
            Self::Named(name) => name,
        }
    }
}

/// How a root holds its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strength {
    /// The slot follows the object.
    Exact(Slot),
    /// The word may be anything.
    Ambiguous,
}

/// A root, as the verifier and heap snapshots see it.
pub(crate) struct RootRecord {
    pub origin: Origin,
    pub strength: Strength,
    pub pointer: Address,
}

/// The memory of an object, after its header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Contents {
    /// The object's address.
    pub start: Address,
    /// How much there is.
    pub bytes: usize,
    /// False if it is all plain data.
    pub may_hold_references: bool,
}

/// Which old objects a minor collection must tell of, for marking and compaction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    None,
    /// Those in blocks that are leaving, as far as it comes to them.
    Leaving,
    /// The white ones too.
    Changed,
    /// Also those in roots that have not changed since the last collection.
    All,
}

impl Scope {
    #[inline(always)]
    pub fn has_white(self) -> bool {
        matches!(self, Self::Changed | Self::All)
    }
}

enum Sink<'a> {
    Tracing(&'a mut Worker),
    Recording(&'a mut Vec<RootRecord>),
}

/// Where the host reports roots. No slot is written until all have been reported.
pub struct Roots<'a> {
    locator: Locator<'a>,
    tagging: Tagging,
    condemned: BlockState,
    scope: Scope,
    origin: Origin,
    sink: Sink<'a>,
}

impl<'a> Roots<'a> {
    pub(super) fn tracing(trace: &'a Trace, worker: &'a mut Worker) -> Self {
        Self {
            scope: trace.scope,
            ..Self::new(trace.locator, trace.tagging, trace.condemned(), Sink::Tracing(worker))
        }
    }

    pub(crate) fn recording(
        locator: Locator<'a>,
        tagging: Tagging,
        records: &'a mut Vec<RootRecord>,
    ) -> Self {
        Self::new(locator, tagging, BlockState::UNUSED, Sink::Recording(records))
    }

    fn new(locator: Locator<'a>, tagging: Tagging, condemned: BlockState, sink: Sink<'a>) -> Self {
        Self {
            locator,
            tagging,
            condemned,
            scope: Scope::None,
            origin: Origin::Named("a root"),
            sink,
        }
    }

    /// Says where the next roots are found.
    #[inline]
    pub fn set_origin(&mut self, origin: Origin) {
        self.origin = origin;
    }

    /// Whether these roots are only being looked at, by the verifier or for a snapshot.
    #[inline]
    pub fn is_inspection(&self) -> bool {
        matches!(self.sink, Sink::Recording(_))
    }

    /// Whether the roots that have not changed since they were last reported may be left out.
    #[inline]
    pub fn is_minor(&self) -> bool {
        self.condemned.has(BlockState::YOUNG) && self.scope != Scope::All
    }

    pub(crate) fn is_for_marking(&self) -> bool {
        self.scope.has_white()
    }

    /// False if `word`, taken as a root of any kind, is of no use to a minor collection.
    #[inline]
    pub fn may_matter(&self, word: usize) -> bool {
        let space = self.locator.space;
        let byte = self.tagging.pointee(word) - 1;
        let is_young = |byte| {
            space.state_at(byte).has(BlockState::YOUNG | BlockState::LARGE) && space.is_young(byte)
        };
        let is_white = |pointer| {
            space.contains(byte)
                && self.locator.find(pointer).is_some_and(|it| self.locator.marks.is_white(it))
        };
        [byte, byte + 1]
            .into_iter()
            .any(|it| is_young(it) || self.scope.has_white() && is_white(it))
            || self.scope != Scope::None && space.lacks_anchor(byte + 1)
    }

    /// Adds to the count of frames walked.
    #[inline]
    pub fn count_frames(&mut self, frames: u64) {
        if let Sink::Tracing(worker) = &mut self.sink {
            worker.frames += frames;
        }
    }

    /// Says how many of those a minor collection will not walk again once their objects are old,
    /// and how many more this one has `skipped` for that reason.
    pub fn count_settled_frames(&mut self, settled: usize, skipped: usize) {
        if let Sink::Tracing(worker) = &mut self.sink {
            worker.settled_frames += settled;
            worker.skipped_frames += skipped;
        }
    }

    /// Adds to the count of words that were read in search of roots, whether or not they held any.
    #[inline]
    pub fn count_words(&mut self, words: usize) {
        if let Sink::Tracing(worker) = &mut self.sink {
            worker.root_words += words;
        }
    }

    /// Reports that `slot` was derived from `base`, which points at, into or just past an object,
    /// or outside the heap. The slot moves by as much as that object does.
    #[inline(always)]
    pub fn exact(&mut self, slot: Slot, base: usize) {
        if self.tagging.is_reference(base) {
            self.report(self.tagging.pointee(base), Strength::Exact(slot));
        } else {
            // An immediate, or an address not tagged yet. Pinning is right for both.
            self.report(Address::new(base), Strength::Ambiguous);
        }
    }

    /// Reports a word that may be a reference. What it points at or into is kept and pinned.
    #[inline]
    pub fn ambiguous(&mut self, word: usize) {
        self.report(self.tagging.pointee(word), Strength::Ambiguous);
    }

    /// The same for a word of a frame, which may also point just past its object.
    #[inline]
    pub fn ambiguous_in_frame(&mut self, word: usize) {
        self.ambiguous(word);
        let pointer = self.tagging.pointee(word);
        if self.locator.space.is_bare_end(pointer) {
            self.report(pointer - 1, Strength::Ambiguous);
        }
    }

    /// The object that `word` points at or into, whatever its age.
    #[inline]
    pub fn object_around(&self, word: usize) -> Option<Contents> {
        let object = self.locator.find(self.tagging.pointee(word))?;
        let (start, may_hold_references) = (object.address(), !object.header().is_leaf());
        Some(Contents { start, bytes: object.span().end - start, may_hold_references })
    }

    #[inline(always)]
    fn report(&mut self, pointer: Address, strength: Strength) {
        self.count_words(1);
        let state = self.locator.marks.tables.state_at(pointer - 1);
        if self.scope != Scope::None
            && !state.has(BlockState::UNMARKED)
            && state != BlockState::UNUSED
            && let Sink::Tracing(worker) = &mut self.sink
        {
            self.locator.space.anchor(pointer);
            worker.old_roots.extend(self.scope.has_white().then_some(pointer));
        }
        match (&mut self.sink, strength) {
            (Sink::Tracing(_), _) if !state.has(self.condemned) => {}
            (Sink::Tracing(worker), Strength::Exact(slot))
                if state.has(BlockState::EVACUATING | BlockState::YOUNG) =>
            {
                worker.movable_roots.push(MovableRoot { slot, value: slot.load_root(), pointer });
            }
            (Sink::Tracing(worker), Strength::Exact(_)) if !state.has(BlockState::ENDS) => {
                let object = self.locator.find_exact(pointer);
                if let Some(object) = object.filter(|&it| self.locator.marks.try_mark(it)) {
                    worker.stack.push(Item::marked(object));
                }
            }
            _ => self.keep_in_place(pointer, strength),
        }
    }

    #[inline(never)]
    fn keep_in_place(&mut self, pointer: Address, strength: Strength) {
        let Locator { space, marks, .. } = self.locator;
        let worker = match &mut self.sink {
            Sink::Tracing(worker) => worker,
            Sink::Recording(records) => {
                if space.contains(pointer - 1) {
                    records.push(RootRecord { origin: self.origin, strength, pointer });
                }
                return;
            }
        };
        let has_ends = space.state_at(pointer - 1).has(BlockState::ENDS);
        let before = has_ends.then(|| self.locator.bare_object_before(pointer)).flatten();
        let objects = self.locator.find(pointer).into_iter().chain(before);
        for object in objects.filter(|&object| marks.try_mark(object)) {
            worker.stack.push(Item::marked(object));
            let (block, state) = (space.block_of(object.start()), space.state_at(object.start()));
            if state.has(BlockState::UNMARKED) {
                // Workers that race here write the same state.
                space.set_state(block, state.without(BlockState::UNMARKED));
            }
        }
    }
}
