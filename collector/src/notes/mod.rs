//! Notes: the places outside the heap where the program has stored what may be a reference.
//!
//! Collections treat noted words as ambiguous roots, so their objects never move, and the program
//! may copy or free that memory at any time. What a noted word points at is old after one
//! collection, so a minor collection reads only the words that were noted since the last.
//!
//! A note that outlives its memory is harmless: the word is read in a way that cannot fault, and
//! the note is dropped once it holds no reference. Only a lost note could lose an object.

mod escrow;
mod owners;
mod reader;
mod scan;
mod scan_count;
mod search;
mod table;

use rootle_contract::heap_bounds::ADDRESS_MASK;

pub use escrow::Escrow;
use search::HeapPrefix;
pub(crate) use table::NoteTable;
use table::{ALIGNED, Mark};

use crate::address::{Address, Span, WORD};
use crate::space::{BlockState, Space};
use crate::valgrind;

/// Notes are copied in pieces of this much memory, each short enough to fit between two scans.
const COPIED_BYTES: usize = 64 << 10;

/// The kernel refused the memory for a note.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("out of memory for recording a reference that was stored outside the heap")]
pub struct NoRoomForNotes;

/// Which of the references in some memory need a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alignment {
    /// All.
    Any,
    /// Those at addresses that are no multiple of 8. The host reports the others, as on a stack.
    Unaligned,
}

/// A heap's notes.
///
/// No method takes a lock or calls libc's allocator, so a signal handler may call any, or jump out of one.
#[derive(Clone, Copy)]
pub struct Notes<'h> {
    table: &'h NoteTable,
    space: &'h Space,
}

impl<'h> Notes<'h> {
    #[inline]
    pub(crate) fn new(table: &'h NoteTable, space: &'h Space) -> Self {
        Self { table, space }
    }

    /// Whether anything has ever been noted.
    #[inline]
    pub fn are_in_use(self) -> bool {
        self.table.is_in_use()
    }

    /// Notes each reference that the bytes just written to `span` hold, or may be a part of.
    ///
    /// # Safety
    /// The memory must be readable, and the caller an attached thread that is running.
    #[inline]
    pub unsafe fn note(self, span: Span, wanted: Alignment) -> Result<(), NoRoomForNotes> {
        if span.end - span.start != WORD || !span.start.get().is_multiple_of(WORD) {
            // SAFETY: the caller's promise.
            return unsafe { self.note_any_length(span, wanted) };
        }
        // SAFETY: the caller's promise.
        let word = unsafe { span.start.as_ptr::<usize>().read_volatile() };
        if wanted == Alignment::Any && self.may_be_reference(word) {
            self.table.add(span.start, Mark::Only(ALIGNED))?;
        }
        Ok(())
    }

    #[inline(never)]
    unsafe fn note_any_length(self, span: Span, wanted: Alignment) -> Result<(), NoRoomForNotes> {
        let mut result = Ok(());
        let found = |place: Address, word: Option<usize>| {
            let offset = place.get() % WORD;
            if (wanted == Alignment::Any || offset != 0)
                && word.is_none_or(|word| self.may_be_reference(word))
            {
                let is_whole_word = offset == 0 && word.is_some();
                let mark =
                    if is_whole_word { Mark::Only(ALIGNED) } else { Mark::Also(1 << offset) };
                if let Err(error) = self.table.add(place - offset, mark) {
                    result = Err(error);
                }
            }
        };
        // SAFETY: the caller gives readable memory.
        valgrind::unreported(|| unsafe { HeapPrefix::of(self.space).search(span, found) });
        result
    }

    /// Whether any word of `span` is noted.
    #[inline]
    pub fn are_any_in(self, span: Span) -> bool {
        self.table.for_each_card(span, |card| card.has_notes().then_some(())).is_some()
    }

    /// Drops the notes in `span`, which is about to be freed. Returns whether there were any.
    #[inline]
    pub fn forget(self, span: Span) -> bool {
        let mut any = false;
        self.table.for_each_card(span, |card| {
            any |= card.clear();
            None::<()>
        });
        if any {
            // A scan may have seen the notes, and be about to read their words.
            self.table.scans.wait_for_end();
        }
        any
    }

    /// Drops the notes on the aligned words of `span`, which the host reports by itself.
    pub fn forget_aligned(self, span: Span) {
        self.table.for_each_card(span, |card| {
            card.remove(ALIGNED);
            None::<()>
        });
    }

    /// Drops the note on a reference at exactly `place`.
    #[inline]
    pub fn forget_reference(self, place: Address) {
        let offset = place.get() % WORD;
        self.table.for_each_card(place - offset..place - offset + WORD, |card| {
            card.remove(1 << offset);
            Some(())
        });
    }

    /// Gives the memory at `to`, which has just become a copy of `from`, the same notes. Both are
    /// aligned to words. Any thread may call it, even during a collection.
    pub fn copy(self, from: Span, to: Address) -> Result<(), NoRoomForNotes> {
        for first in (from.start.get()..from.end.get()).step_by(COPIED_BYTES).map(Address::new) {
            let piece = first..from.end.min(first + COPIED_BYTES);
            // A scan that runs meanwhile may drop the new notes, but still has the old ones.
            self.table.scans.repeat_until_undisturbed(|| {
                let failure = self.table.for_each_card(piece.clone(), |card| {
                    card.notes().find_map(|(word, bits)| {
                        self.table.add(to + (word - from.start), Mark::Only(bits)).err()
                    })
                });
                failure.map_or(Ok(()), Err)
            })?;
        }
        Ok(())
    }

    /// Whether `word`, with any tags, points into a part of the heap that is in use.
    #[inline(always)]
    fn may_be_reference(self, word: usize) -> bool {
        let byte = Address::new(word & ADDRESS_MASK as usize) - 1;
        self.space.state_at(byte) != BlockState::UNUSED
    }
}
