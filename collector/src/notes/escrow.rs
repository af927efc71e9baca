//! Keeps the references in some memory while the kernel, or an allocator, moves it.

use std::ptr::null_mut;

use rustix::mm::{self, MapFlags, ProtFlags};

use super::reader::Reader;
use super::{NoRoomForNotes, Notes};
use crate::address::{Address, Span, WORD, length};

/// No Linux has smaller pages.
const PAGE_BYTES: usize = 4096;

/// A noted copy of the noted parts of some memory. Collections find the references here until it is dropped.
pub struct Escrow<'h> {
    notes: Notes<'h>,
    copy: Span,
}

impl<'h> Notes<'h> {
    /// Copies what is noted in `span`, which starts at a word and need not all be mapped.
    pub fn escrow(self, span: Span) -> Result<Escrow<'h>, NoRoomForNotes> {
        let (access, flags) =
            (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::NORESERVE);
        // SAFETY: the kernel picks the address, so nothing is replaced.
        let mapping = unsafe { mm::mmap_anonymous(null_mut(), length(&span), access, flags) };
        let start = Address::new(mapping.map_err(|_| NoRoomForNotes)?.expose_provenance());
        let escrow = Escrow { notes: self, copy: start..start + length(&span) };
        let (mut reader, mut from) = (Reader::new(), span.start);
        while from < span.end {
            let end = span.end.min(Address::new((from.get() + 1).next_multiple_of(PAGE_BYTES)));
            // An unaligned reference may start in the word before.
            if self.are_any_in(from - WORD..end) {
                let place = (start + (from - span.start)).as_ptr();
                // SAFETY: the bytes lie in the new mapping, which no other thread knows yet.
                reader.read(from, unsafe { std::slice::from_raw_parts_mut(place, end - from) });
            }
            from = end;
        }
        self.copy(span, start)?;
        Ok(escrow)
    }
}

impl Escrow<'_> {
    /// Says that the first `bytes` of the memory are now at `to`.
    pub fn release(self, to: Address, bytes: usize) -> Result<(), NoRoomForNotes> {
        self.notes.copy(self.copy.start..self.copy.start + bytes.min(length(&self.copy)), to)
    }
}

impl Drop for Escrow<'_> {
    fn drop(&mut self) {
        self.notes.forget(self.copy.clone());
        // SAFETY: the mapping is the escrow's own, and no scan reads it any longer.
        let _ = unsafe { mm::munmap(self.copy.start.as_ptr(), length(&self.copy)) };
    }
}
