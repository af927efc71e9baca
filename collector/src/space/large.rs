//! Large objects: whole lines in their own half of the reservation. They never move.

use std::collections::BTreeMap;
use std::ops::Range;

use super::free_spans::FreeSpans;
use super::{Block, BlockState, LINE_BYTES, LineState, Marks, SMALL_PAGED, Space};
use crate::address::{Address, Span, length};
use crate::object::{LARGE_PREFIX, Object};
use crate::report::CollectionKind;

/// The start and the end of each object's lines.
#[derive(Clone, Default)]
pub(crate) struct LargeObjects(BTreeMap<Address, Address>);

impl LargeObjects {
    /// The object that `byte` belongs to.
    #[inline(never)]
    pub fn object_at(&self, byte: Address) -> Option<Object> {
        let (&start, _) = self.0.range(..=byte).next_back()?;
        Some(object_in(start)).filter(|object| object.span().contains(&byte))
    }

    /// The objects with a line in `span`.
    pub fn objects_in(&self, span: Span) -> impl Iterator<Item = Object> {
        let before_end = self.0.range(..span.end).rev();
        before_end.take_while(move |&(_, &end)| end > span.start).map(|(&at, _)| object_in(at))
    }

    pub fn objects(&self) -> impl Iterator<Item = Object> {
        self.0.keys().map(|&start| object_in(start))
    }

    pub fn insert(&mut self, object: Object) {
        let end = object.span().end.get().next_multiple_of(LINE_BYTES);
        self.0.insert(object.address() - LARGE_PREFIX, Address::new(end));
    }

    pub fn remove(&mut self, object: Object) {
        self.0.remove(&(object.address() - LARGE_PREFIX));
    }

    /// The first object that lies after `address`.
    pub fn after(&self, address: Address) -> Option<Object> {
        self.0.range(address..).next().map(|(&start, _)| object_in(start))
    }
}

pub(crate) struct LargeSpace {
    pub objects: LargeObjects,
    young: Vec<Address>,
    /// How many of those, the first, have survived a collection.
    aged: usize,
    aged_bytes: usize,
    /// Free and still resident.
    spare: FreeSpans,
    /// Free, zero, and the kernel's.
    released: FreeSpans,
    /// The blocks that have ever held an object.
    blocks: Range<usize>,
    used: usize,
}

/// Memory for one large object.
pub(crate) struct LargeGrant {
    pub span: Span,
    pub zeroed: bool,
}

impl LargeSpace {
    pub fn new(space: &Space) -> Self {
        let region = space.large_region();
        let first = space.block_of(region.start).index();
        space.heap.use_small_pages(space.offsets(&(region.start..region.start + SMALL_PAGED)));
        let mut released = FreeSpans::default();
        released.insert(region);
        Self {
            objects: LargeObjects::default(),
            young: Vec::new(),
            aged: 0,
            aged_bytes: 0,
            spare: FreeSpans::default(),
            released,
            blocks: first..first,
            used: 0,
        }
    }

    pub fn used_bytes(&self) -> usize {
        self.used
    }

    pub fn aged_bytes(&self) -> usize {
        self.aged_bytes
    }

    pub fn spare_bytes(&self) -> usize {
        self.spare.bytes()
    }

    pub fn blocks(&self) -> Range<usize> {
        self.blocks.clone()
    }

    /// Whether there is address space for `bytes`, and the system would give the memory.
    pub fn can_fit(&self, space: &Space, bytes: usize) -> bool {
        self.spare.peek(bytes).is_some()
            || self.released.peek(bytes).is_some_and(|span| space.commit_up_to(span.end))
    }

    /// Takes `bytes`, a whole number of lines. The caller makes an object there before it stops.
    pub fn take(&mut self, space: &Space, bytes: usize) -> Option<LargeGrant> {
        let grant = match self.spare.take(bytes) {
            Some(span) => LargeGrant { span, zeroed: false },
            None if !self.can_fit(space, bytes) => return None,
            None => LargeGrant { span: self.released.take(bytes)?, zeroed: true },
        };
        while self.blocks.end <= space.block_of(grant.span.end - 1).index() {
            space.set_state(Block::new(self.blocks.end), BlockState::LARGE);
            self.blocks.end += 1;
        }
        self.objects.0.insert(grant.span.start, grant.span.end);
        self.young.push(grant.span.start);
        self.used += bytes;
        Some(grant)
    }

    /// The young objects that a trace has marked, each with whether it had survived one before.
    pub fn young_survivors(&self, marks: Marks) -> impl Iterator<Item = (Object, bool)> {
        let young = self.young.iter().enumerate().map(|(at, &it)| (object_in(it), at < self.aged));
        young.filter(move |&(object, _)| marks.is_marked(object))
    }

    pub fn young_objects(&self) -> impl Iterator<Item = Object> {
        self.young.iter().copied().map(object_in)
    }

    /// Frees the objects that a collection left unmarked. If it `ages`, young survivors stay young.
    pub fn sweep(
        &mut self,
        space: &Space,
        marks: Marks,
        kind: CollectionKind,
        ages: bool,
        poison: bool,
    ) {
        let aged: Vec<_> = self.young_survivors(marks).filter(|_| ages).map(|it| it.0).collect();
        let mut suspects = std::mem::take(&mut self.young);
        if kind == CollectionKind::Full {
            suspects = self.objects.0.keys().copied().collect();
        }
        for object in suspects.into_iter().map(object_in).filter(|&it| !marks.is_marked(it)) {
            self.free(space, object, poison);
        }
        aged.iter().for_each(|&object| make_young(space, object));
        self.young.extend(aged.iter().map(|object| object.address() - LARGE_PREFIX));
        (self.aged, self.aged_bytes) = (aged.len(), aged.iter().map(|it| it.size()).sum());
    }

    pub fn free(&mut self, space: &Space, object: Object, poison: bool) {
        let start = object.address() - LARGE_PREFIX;
        let span = start..self.objects.0.remove(&start).expect("it is an object");
        if !space.is_young(start) {
            make_young(space, object);
        }
        if poison {
            space.poison(&span);
        }
        self.used -= length(&span);
        self.spare.insert(span);
    }

    /// Gives spare memory back to the kernel until at most `keep` bytes of it are left.
    pub fn trim(&mut self, space: &Space, keep: usize) {
        let page = rustix::param::page_size();
        while let excess @ 1.. = self.spare.bytes().saturating_sub(keep)
            && let Some(span) = self.spare.take_highest(excess.next_multiple_of(LINE_BYTES))
        {
            // The pages at its ends are shared. They go too if the rest of them has gone already.
            space.zero(&(span.start..span.end.min(span.start + page)));
            space.zero(&(span.start.max(span.end - page)..span.end));
            let free = self.released.insert(span.clone());
            space.discard(&(free.start.max(span.start - page)..free.end.min(span.end + page)));
        }
    }
}

fn make_young(space: &Space, object: Object) {
    space.erase_mark(object);
    space.lines.fill(space.lines_of(&object.span()).indices(), LineState::Young as u8);
}

fn object_in(start: Address) -> Object {
    // SAFETY: callers pass the start of a recorded span, where `take`'s caller made an object.
    unsafe { Object::at(start + LARGE_PREFIX) }
}
