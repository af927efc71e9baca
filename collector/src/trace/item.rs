//! A unit of tracing work, in one word, and a worker's stack of them.

use crate::address::{Address, Slot};
use crate::object::Object;

/// A large object is scanned in aligned pieces of this size, so that workers can share it.
pub(super) const PIECE_BYTES: usize = 4096;

/// An address, with its meaning in the low bits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Item(usize);

pub(super) enum Task {
    /// Scan an object that was marked where it is, and keep its lines.
    Marked(Object),
    /// Scan a copy, whose lines are kept already.
    Copied(Object),
    /// Follow the reference in a slot.
    Slot(Slot),
    /// The same, for a slot that the inner loop has given up on.
    HardSlot(Slot),
    /// The same as `Marked`, for an object that the inner loop has given up on.
    HardMarked(Object),
    /// Scan a large object, from this word to the end of its piece.
    Piece(Address),
    /// Scan the dirty lines of the block that starts here.
    DirtyBlock(Address),
    /// Follow a batch of the movable roots, from this one on.
    Roots(usize),
}

impl Item {
    const MARKED: usize = 0;
    const COPIED: usize = 1;
    const SLOT: usize = 2;
    const HARD_SLOT: usize = 3;
    const PIECE: usize = 4;
    const DIRTY_BLOCK: usize = 5;
    const ROOTS: usize = 6;
    const HARD_MARKED: usize = 7;
    const TAG_BITS: u32 = 3;

    #[inline(always)]
    pub fn marked(object: Object) -> Self {
        Self(object.to_bits() + Self::MARKED)
    }

    #[inline(always)]
    pub fn copied(object: Object) -> Self {
        Self(object.to_bits() + Self::COPIED)
    }

    #[inline(always)]
    pub fn slot(slot: Slot) -> Self {
        Self(slot.address().get() + Self::SLOT)
    }

    #[inline(always)]
    pub fn hard_slot(slot: Slot) -> Self {
        Self(slot.address().get() + Self::HARD_SLOT)
    }

    #[inline(always)]
    pub fn hard_marked(object: Object) -> Self {
        Self(object.to_bits() + Self::HARD_MARKED)
    }

    pub fn piece(start: Address) -> Self {
        Self(start.get() + Self::PIECE)
    }

    pub fn dirty_block(start: Address) -> Self {
        Self(start.get() + Self::DIRTY_BLOCK)
    }

    pub fn roots(first: usize) -> Self {
        Self(first << Self::TAG_BITS | Self::ROOTS)
    }

    /// The task, if it is one of the first three. Tests cost less here than a jump table.
    #[inline(always)]
    pub(super) fn common_task(self) -> Option<Task> {
        let address = |tag: usize| Address::new(self.0 - tag);
        let is = |tag: usize| address(tag).get().trailing_zeros() >= Self::TAG_BITS;
        // SAFETY: the item was made from a slot of an object, or from an object, that has found
        // its place for this collection.
        unsafe {
            if is(Self::MARKED) {
                Some(Task::Marked(Object::from_bits(self.0 - Self::MARKED)))
            } else if is(Self::COPIED) {
                Some(Task::Copied(Object::from_bits(self.0 - Self::COPIED)))
            } else {
                is(Self::SLOT).then(|| Task::Slot(Slot::new(address(Self::SLOT))))
            }
        }
    }

    #[inline(always)]
    pub(super) fn task(self) -> Task {
        let tag = self.0 % (1 << Self::TAG_BITS);
        let address = Address::new(self.0 - tag);
        self.common_task().unwrap_or_else(|| match tag {
            // SAFETY: as in `common_task`.
            Self::HARD_SLOT => Task::HardSlot(unsafe { Slot::new(address) }),
            // SAFETY: as in `common_task`.
            Self::HARD_MARKED => Task::HardMarked(unsafe { Object::from_bits(self.0 - tag) }),
            Self::PIECE => Task::Piece(address),
            Self::DIRTY_BLOCK => Task::DirtyBlock(address),
            _ => Task::Roots(self.0 >> Self::TAG_BITS),
        })
    }
}

/// Unlike a `Vec`, it can lend its room to a loop that keeps the length in a register.
#[derive(Default)]
pub(super) struct Stack {
    room: Vec<Item>,
    pub len: usize,
}

impl Stack {
    #[inline(always)]
    pub fn push(&mut self, item: Item) {
        let len = self.len;
        self.with_room_for(1)[len] = item;
        self.len = len + 1;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Item> {
        self.len = self.len.checked_sub(1)?;
        Some(self.room[self.len])
    }

    pub fn extend(&mut self, items: impl IntoIterator<Item = Item>) {
        items.into_iter().for_each(|item| self.push(item));
    }

    /// The items, and after them at least `more` places.
    #[inline(always)]
    pub fn with_room_for(&mut self, more: usize) -> &mut [Item] {
        if self.room.len() < self.len + more {
            self.grow(more);
        }
        &mut self.room
    }

    /// Reverses the items from `first` on, so that they are popped in the order of their pushes.
    pub fn reverse_from(&mut self, first: usize) {
        self.room[first..self.len].reverse();
    }

    pub fn take_oldest(&mut self, count: usize) -> Vec<Item> {
        let oldest = self.room[..count].to_vec();
        self.room.copy_within(count..self.len, 0);
        self.len -= count;
        oldest
    }

    /// Frees half of an empty stack's room, unless it is no more than `kept`.
    pub fn shrink(&mut self, kept: usize) {
        if self.room.len() > kept {
            self.room.truncate(self.room.len() / 2);
            self.room.shrink_to_fit();
        }
    }

    #[cold]
    fn grow(&mut self, more: usize) {
        const STEP: usize = 512;
        self.room.resize(self.len + more + STEP, Item::default());
    }
}
