//! What a worker keeps between the phases of a collection, and reuses in the next.

use std::collections::BTreeMap;

use super::evacuate::Evacuator;
use super::item::{Item, Stack};
use super::roots::MovableRoot;
use crate::address::{Address, Span};
use crate::object::Object;
use crate::space::{Block, LineSet};

#[derive(Default)]
pub(crate) struct Worker {
    pub(super) stack: Stack,
    pub(super) movable_roots: Vec<MovableRoot>,
    /// Weak references and ephemerons that have been reached, and whose keys are not judged yet.
    pub(super) weak: Vec<Object>,
    /// Pointers that may hold old objects, for marking beside the program.
    pub old_roots: Vec<Address>,
    /// White objects that have been marked for it, and not scanned.
    pub greys: Vec<Object>,
    /// The lines that have been written, and that no minor collection has scanned for it.
    pub written: BTreeMap<Block, LineSet>,
    pub referrers: Vec<Referrer>,
    /// What that marking can scan only in a pause, since the program's own function must do it.
    pub(super) deferred: Vec<(Object, Span)>,
    pub(super) evacuator: Evacuator,
    /// For each block, the bytes that this worker marked there and those that it copied out.
    pub tally: Vec<Tally>,
    pub large_bytes: usize,
    pub dirty_bytes: usize,
    pub objects_moved: u64,
    pub frames: u64,
    pub settled_frames: usize,
    pub skipped_frames: usize,
    pub root_words: usize,
}

/// A slot in the heap whose pointer leads into a block that is leaving.
pub(crate) struct Referrer {
    pub slot: Address,
    pub pointer: Address,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub marked: u16,
    pub copied_out: u16,
}

impl Tally {
    pub fn total(self) -> usize {
        usize::from(self.marked) + usize::from(self.copied_out)
    }
}

pub(super) struct Tallies<'a>(pub &'a mut [Tally]);

impl Tallies<'_> {
    #[inline(always)]
    pub fn add_marked(&mut self, block: Block, bytes: usize) {
        let marked = &mut self.0[block.index()].marked;
        *marked = marked.wrapping_add(bytes as u16);
    }

    #[inline(always)]
    pub fn add_copied(&mut self, block: Block, bytes: usize) {
        let copied = &mut self.0[block.index()].copied_out;
        *copied = copied.wrapping_add(bytes as u16);
    }
}

impl Worker {
    pub(super) fn take_roots_of(&mut self, other: &mut Self) {
        self.stack.extend(other.stack.take_oldest(other.stack.len));
        self.movable_roots.append(&mut other.movable_roots);
    }

    /// Takes over what a minor collection's worker has found for marking beside the program.
    pub fn take_over(&mut self, other: &mut Self) {
        self.stack.extend(other.greys.drain(..).map(Item::marked));
        self.old_roots.append(&mut other.old_roots);
    }

    /// The bytes of the objects that it has reached in this collection.
    pub fn reached_bytes(&self) -> usize {
        self.tally.iter().map(|it| it.total()).sum::<usize>() + self.large_bytes
    }

    /// Ends a collection. What an unusually big one made the worker grow is freed by halves, since
    /// the next is likely to be big too.
    pub fn tidy(&mut self) {
        const KEPT: usize = 1 << 15;
        self.stack.shrink(KEPT);
        let roots = &mut self.movable_roots;
        roots.shrink_to((roots.capacity() / 2).max(2 * roots.len()).max(KEPT));
        roots.clear();
        self.weak.shrink_to(KEPT);
    }
}
