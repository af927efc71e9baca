//! A byte for each word of the address space, with a bit for each place in it where a noted
//! reference starts. Only the leaves that have had a note exist.
//!
//! Above the notes, each card, group and leaf has an [`Age`], so that scans skip what they need not
//! read. A thread writes a note and then its ages. Whoever owns a word owns its note, and stopping
//! the world orders the rest, so accesses are relaxed. [`ScanCount`] covers threads that do not stop.

use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicUsize};

use rootle_contract::heap_bounds::ADDRESS_MASK;
use rustix::mm::{self, Advice, MapFlags, ProtFlags};

use super::NoRoomForNotes;
use super::scan_count::ScanCount;
use crate::address::{Address, Span, WORD};

/// The bit for a reference that starts where its word does.
pub(super) const ALIGNED: u8 = 1;

/// A card's notes fill a cache line.
pub(super) const CARD_BYTES: usize = 64 * WORD;
pub(super) const CARDS_IN_GROUP: usize = 64;
const GROUP_BYTES: usize = CARDS_IN_GROUP * CARD_BYTES;
const LEAF_BYTES: usize = 4 << 20;
/// Two levels of directories this long reach the leaves of all 48-bit addresses.
const DIRECTORY_LENGTH: usize = 1 << 13;

const _: () =
    assert!(DIRECTORY_LENGTH * DIRECTORY_LENGTH * LEAF_BYTES == ADDRESS_MASK as usize + 1);

/// What the youngest note in a card, group or leaf may be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Age {
    Empty,
    /// A collection has seen it.
    Settled,
    Recent,
}

#[repr(transparent)]
pub(super) struct AgeCell(AtomicU8);

impl AgeCell {
    #[inline(always)]
    pub fn is_at_least(&self, age: Age) -> bool {
        self.0.load(Relaxed) >= age as u8
    }

    /// Threads share these cache lines, so it writes only a change.
    #[inline(always)]
    pub fn set(&self, age: Age) {
        if self.0.load(Relaxed) != age as u8 {
            self.0.store(age as u8, Relaxed);
        }
    }
}

/// A change to a word's note.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    /// The caller has written the whole word, and these are all its bits.
    Only(u8),
    /// Another thread may own the rest of the word.
    Also(u8),
}

/// Zeros are a valid value.
trait Zeroed {}
impl<T> Zeroed for Directory<T> {}
impl Zeroed for Leaf {}

struct Directory<T>([AtomicPtr<T>; DIRECTORY_LENGTH]);

#[repr(C)]
pub(super) struct Leaf {
    /// First, so that they start a page.
    notes: [AtomicU8; LEAF_BYTES / WORD],
    pub cards: [AgeCell; LEAF_BYTES / CARD_BYTES],
    pub groups: [AgeCell; LEAF_BYTES / GROUP_BYTES],
    pub age: AgeCell,
    start: AtomicUsize,
    next: AtomicPtr<Leaf>,
}

impl Leaf {
    /// The whole of card number `index`.
    pub fn card(&self, index: usize) -> Card<'_> {
        self.part_of_card(index * CARD_BYTES, (index + 1) * CARD_BYTES)
    }

    #[inline(always)]
    fn part_of_card(&self, from: usize, to: usize) -> Card<'_> {
        Card {
            start: Address::new(self.start.load(Relaxed) + from),
            notes: &self.notes[from / WORD..to / WORD],
            age: &self.cards[from / CARD_BYTES],
        }
    }

    /// Gives back the memory of the notes, which are all zero.
    pub fn discard(&self) {
        let notes = self.notes.as_ptr().cast_mut().cast();
        // SAFETY: the pages are this leaf's, and read as zeros afterwards.
        let _ = unsafe { mm::madvise(notes, self.notes.len(), Advice::LinuxDontNeed) };
    }
}

/// Some or all of a card's words.
#[derive(Clone, Copy)]
pub(super) struct Card<'a> {
    pub start: Address,
    notes: &'a [AtomicU8],
    pub age: &'a AgeCell,
}

impl Card<'_> {
    /// Each noted word, with its bits.
    #[inline]
    pub fn notes(self) -> impl Iterator<Item = (Address, u8)> {
        let notes = self.notes.iter().map(|note| note.load(Relaxed)).enumerate();
        notes
            .filter(|&(_, bits)| bits != 0)
            .map(move |(index, bits)| (self.start + index * WORD, bits))
    }

    #[inline]
    pub fn has_notes(self) -> bool {
        self.notes().next().is_some()
    }

    /// Returns whether there was a note.
    #[inline]
    pub fn clear(self) -> bool {
        let had_notes = self.has_notes();
        if had_notes {
            self.notes.iter().for_each(|note| note.store(0, Relaxed));
        }
        if self.notes.len() == CARD_BYTES / WORD {
            self.age.set(Age::Empty);
        }
        had_notes
    }

    /// Clears `bits` in every note.
    #[inline]
    pub fn remove(self, bits: u8) {
        self.notes().for_each(|(word, _)| self.remove_from(word, bits));
    }

    #[inline]
    pub fn remove_from(self, word: Address, bits: u8) {
        let note = &self.notes[(word - self.start) / WORD];
        if note.load(Relaxed) & bits != 0 {
            note.fetch_and(!bits, Relaxed);
        }
    }
}

#[derive(Default)]
pub(crate) struct NoteTable {
    root: AtomicPtr<Directory<Directory<Leaf>>>,
    /// The head of a list of all leaves.
    leaves: AtomicPtr<Leaf>,
    pub(super) scans: ScanCount,
}

impl NoteTable {
    #[inline(always)]
    pub(super) fn is_in_use(&self) -> bool {
        !self.root.load(Relaxed).is_null()
    }

    /// Notes the aligned `word`.
    #[inline(always)]
    pub(super) fn add(&self, word: Address, mark: Mark) -> Result<(), NoRoomForNotes> {
        let leaf = match self.leaf(word) {
            Some(leaf) => leaf,
            None => self.make_leaf(word)?,
        };
        let offset = word.get() % LEAF_BYTES;
        // A signal may stop the thread for a collection between any two of these stores.
        self.scans.repeat_if_interrupted(|| {
            match mark {
                Mark::Only(bits) => leaf.notes[offset / WORD].store(bits, Relaxed),
                Mark::Also(bits) => _ = leaf.notes[offset / WORD].fetch_or(bits, Relaxed),
            }
            leaf.cards[offset / CARD_BYTES].set(Age::Recent);
            leaf.groups[offset / GROUP_BYTES].set(Age::Recent);
            leaf.age.set(Age::Recent);
        });
        Ok(())
    }

    /// Calls `visit` on the whole words of `span` in each card that may have notes, until it answers.
    #[inline(always)]
    pub(super) fn for_each_card<R>(
        &self,
        span: Span,
        mut visit: impl FnMut(Card) -> Option<R>,
    ) -> Option<R> {
        let (mut at, end) = (span.start.get().checked_next_multiple_of(WORD)?, span.end.get());
        while at < end && self.is_in_use() {
            let offset = at % LEAF_BYTES;
            let rest_of = |unit: usize| unit - offset % unit;
            let step = match self.leaf(Address::new(at)) {
                None => rest_of(LEAF_BYTES),
                Some(leaf) if !leaf.groups[offset / GROUP_BYTES].is_at_least(Age::Settled) => {
                    rest_of(GROUP_BYTES)
                }
                Some(leaf) => {
                    let card =
                        leaf.part_of_card(offset, offset + rest_of(CARD_BYTES).min(end - at));
                    if card.age.is_at_least(Age::Settled)
                        && let Some(answer) = visit(card)
                    {
                        return Some(answer);
                    }
                    rest_of(CARD_BYTES)
                }
            };
            at = at.checked_add(step)?;
        }
        None
    }

    pub(super) fn leaves(&self) -> impl Iterator<Item = &Leaf> {
        std::iter::successors(self.follow(&self.leaves), |leaf| self.follow(&leaf.next))
    }

    #[inline(always)]
    fn leaf(&self, address: Address) -> Option<&Leaf> {
        let [upper, lower] = indices(address);
        self.follow(&self.follow(&self.follow(&self.root)?.0[upper])?.0[lower])
    }

    #[inline(always)]
    fn follow<T>(&self, link: &AtomicPtr<T>) -> Option<&T> {
        // SAFETY: a link is null, or leads to a mapping that stays until the table is dropped.
        unsafe { link.load(Acquire).as_ref() }
    }

    /// A thread that is interrupted anywhere in here, or loses a race, leaves at worst an empty leaf.
    #[cold]
    fn make_leaf(&self, address: Address) -> Result<&Leaf, NoRoomForNotes> {
        let [upper, lower] = indices(address);
        let link = &self.directory(&self.directory(&self.root)?.0[upper])?.0[lower];
        let new = map::<Leaf>()?;
        // SAFETY: the mapping is a valid leaf, and is listed below.
        let leaf = unsafe { new.as_ref() };
        leaf.start.store(address.get() & ADDRESS_MASK as usize & !(LEAF_BYTES - 1), Relaxed);
        let _ = self.leaves.fetch_update(AcqRel, Acquire, |head| {
            leaf.next.store(head, Relaxed);
            Some(new.as_ptr())
        });
        let _ = link.compare_exchange(null_mut(), new.as_ptr(), Release, Relaxed);
        self.follow(link).ok_or(NoRoomForNotes)
    }

    fn directory<T>(
        &self,
        link: &AtomicPtr<Directory<T>>,
    ) -> Result<&Directory<T>, NoRoomForNotes> {
        if self.follow(link).is_none() {
            let new = map()?.as_ptr();
            if link.compare_exchange(null_mut(), new, Release, Relaxed).is_err() {
                // SAFETY: no other thread has seen it.
                unsafe { unmap(new) };
            }
        }
        self.follow(link).ok_or(NoRoomForNotes)
    }
}

impl Drop for NoteTable {
    fn drop(&mut self) {
        // SAFETY: each mapping is reached once, and nothing borrows the table any longer.
        unsafe {
            let mut leaf = self.leaves.load(Relaxed);
            while !leaf.is_null() {
                let next = (*leaf).next.load(Relaxed);
                unmap(std::mem::replace(&mut leaf, next));
            }
            let directories = self.follow(&self.root).into_iter().flat_map(|root| &root.0);
            directories.for_each(|link| unmap(link.load(Relaxed)));
            unmap(self.root.load(Relaxed));
        }
    }
}

#[inline(always)]
fn indices(address: Address) -> [usize; 2] {
    let leaf = address.get() / LEAF_BYTES;
    [leaf / DIRECTORY_LENGTH % DIRECTORY_LENGTH, leaf % DIRECTORY_LENGTH]
}

fn map<T: Zeroed>() -> Result<NonNull<T>, NoRoomForNotes> {
    let access = ProtFlags::READ | ProtFlags::WRITE;
    // SAFETY: the kernel picks the address, so nothing is replaced.
    let start =
        unsafe { mm::mmap_anonymous(null_mut(), size_of::<T>(), access, MapFlags::PRIVATE) };
    start.ok().and_then(|start| NonNull::new(start.cast())).ok_or(NoRoomForNotes)
}

/// # Safety
/// `mapping` must be null, or come from [`map`] and be in use no longer.
unsafe fn unmap<T>(mapping: *mut T) {
    if !mapping.is_null() {
        // SAFETY: the caller's promise.
        let _ = unsafe { mm::munmap(mapping.cast(), size_of::<T>()) };
    }
}
