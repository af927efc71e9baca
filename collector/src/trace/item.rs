//! A unit of tracing work, in one word.

use crate::address::Address;
use crate::object::Object;

/// A large object is scanned in aligned pieces of this size, so that workers can share it.
pub(super) const PIECE_BYTES: usize = 4096;

/// An address, with its meaning in the low bits.
#[derive(Clone, Copy)]
pub(crate) struct Item(usize);

pub(super) enum Task {
    /// Scan an object that was marked where it is, and keep its lines.
    Marked(Object),
    /// Scan a copy, whose lines are kept already.
    Copied(Object),
    /// Scan a large object, from this word to the end of its piece.
    Piece(Address),
    /// Scan the dirty lines of the block that starts here.
    DirtyBlock(Address),
}

impl Item {
    const COPIED: usize = 1;
    const PIECE: usize = 2;
    const DIRTY_BLOCK: usize = 3;

    #[inline(always)]
    pub fn marked(object: Object) -> Self {
        Self(object.address().get())
    }

    #[inline(always)]
    pub fn copied(object: Object) -> Self {
        Self(object.address().get() | Self::COPIED)
    }

    pub fn piece(start: Address) -> Self {
        Self(start.get() | Self::PIECE)
    }

    pub fn dirty_block(start: Address) -> Self {
        Self(start.get() | Self::DIRTY_BLOCK)
    }

    #[inline(always)]
    pub fn address(self) -> Address {
        Address::new(self.0 & !3)
    }

    #[inline(always)]
    pub(super) fn task(self) -> Task {
        if self.0 & Self::PIECE != 0 {
            let piece = self.0 & 3 == Self::PIECE;
            return if piece {
                Task::Piece(self.address())
            } else {
                Task::DirtyBlock(self.address())
            };
        }
        // SAFETY: the item was made from an object that has found its place for this collection.
        let object = unsafe { Object::at(self.address()) };
        if self.0 & Self::COPIED == 0 { Task::Marked(object) } else { Task::Copied(object) }
    }
}
