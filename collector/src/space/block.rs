//! Blocks: the unit in which memory is handed out, evacuated and freed.

use std::ops::BitOr;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

pub(crate) use rootle_contract::barrier::{BLOCK_BYTES, BLOCK_SHIFT};

use super::Space;
use crate::address::{Address, Span};
use crate::object::Class;
use crate::sync::RawAtomic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Block(u32);

impl Block {
    #[inline]
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a tracer must do with a reference into a block. The table is dense enough to stay in the
/// cache, so most references are dismissed without touching their objects.
///
/// It also has the [`Class`] of the block's objects. That is set before any reference into the block
/// exists, and only pauses read the flags that mutators add. Relaxed accesses are therefore enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockState(u16);

impl BlockState {
    /// Free, or outside the heap.
    pub const UNUSED: Self = Self(0);
    /// Holds small objects.
    pub const SMALL: Self = Self(1);
    /// A mutator has allocated in it since the last collection.
    pub const YOUNG: Self = Self(2);
    /// Lies in the large objects' half.
    pub const LARGE: Self = Self(4);
    /// This collection evacuates it.
    pub const EVACUATING: Self = Self(8);
    /// Holds no marked object: it was empty when a mutator took it, and nothing in it is pinned.
    pub const UNMARKED: Self = Self(16);
    /// Is being evacuated, but for the objects that ambiguous words in other objects point at.
    pub const HELD: Self = Self(32);
    /// A reference may point just past one of its bare objects, and so holds the next too. None moves.
    pub const ENDS: Self = Self(64);
    /// Some of its bare objects may have been hashed.
    pub const HASHED: Self = Self(128);
    /// Is not allocated in, since a step of compaction will empty it.
    pub const LEAVING: Self = Self(256);
    const CLASS_SHIFT: u32 = u16::BITS - Class::END.ilog2();

    /// That of a block that has just been taken for objects of `class`.
    pub fn small(class: Class) -> Self {
        Self::SMALL | Self(u16::from(class.0) << Self::CLASS_SHIFT)
    }

    #[inline(always)]
    pub fn class(self) -> Class {
        Class((self.0 >> Self::CLASS_SHIFT) as u8)
    }

    /// What is left of it once a collection has ended.
    pub fn settled(self) -> Self {
        self.without(Self::YOUNG | Self::EVACUATING | Self::UNMARKED | Self::HELD)
    }

    #[inline(always)]
    pub(super) fn load(entry: &AtomicU16) -> Self {
        Self(entry.get(Relaxed))
    }

    #[inline]
    pub fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    #[inline]
    pub fn without(self, flags: Self) -> Self {
        Self(self.0 & !flags.0)
    }
}

impl BitOr for BlockState {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Space {
    #[inline]
    pub fn block_of(&self, address: Address) -> Block {
        Block::new(self.offset(address) >> BLOCK_SHIFT)
    }

    #[inline]
    pub fn span_of(&self, block: Block) -> Span {
        let start = self.address(block.index() << BLOCK_SHIFT);
        start..start + BLOCK_BYTES
    }

    /// Whether the `bytes` at `start` end within its block.
    pub fn fits_block(&self, start: Address, bytes: usize) -> bool {
        start + bytes <= self.span_of(self.block_of(start)).end
    }

    /// The state of the block around `address`, which may be any word at all.
    #[inline(always)]
    pub fn state_at(&self, address: Address) -> BlockState {
        self.tables().state_at(address)
    }

    #[inline]
    pub fn state(&self, block: Block) -> BlockState {
        BlockState::load(&self.states[block.index()])
    }

    #[inline]
    pub fn set_state(&self, block: Block, state: BlockState) {
        self.states[block.index()].set(state.0, Relaxed);
    }

    /// Adds to the state of a block whose objects other threads may be using.
    #[inline]
    pub fn flag(&self, block: Block, flags: BlockState) {
        if self.state(block).0 & flags.0 != flags.0 {
            self.states[block.index()].fetch_or(flags.0, Relaxed);
        }
    }

    pub fn generation(&self, block: Block) -> u32 {
        self.generations[block.index()].load(Relaxed)
    }

    /// Notes that no object is left in `block`.
    pub(super) fn retire(&self, block: Block) {
        if self.state(block).has(BlockState::HASHED) {
            self.hashed.fill(self.lines_of(&self.span_of(block)).indices(), 0);
        }
        self.set_state(block, BlockState::UNUSED);
        self.generations[block.index()].store(self.generation(block).wrapping_add(1), Relaxed);
    }
}
