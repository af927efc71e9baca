//! Address space from the kernel. What is committed of it is zeroed, and resident only where it is touched.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32};

use rustix::io::Result;
use rustix::mm::{self, Advice, MapFlags, MprotectFlags, ProtFlags};

use super::CHUNK_BYTES;
use crate::address::{Address, Span, length};

pub(super) struct Mapping(Span);

impl Mapping {
    /// `bytes` of address space, aligned to `alignment`. Both are powers of two.
    pub fn new(bytes: usize, alignment: usize) -> Result<Self> {
        let page = rustix::param::page_size();
        let (bytes, alignment) = (bytes.max(page), alignment.max(page));
        if alignment == page {
            return Self::map(0, bytes);
        }
        // An emulator pays for every page that is mapped, so first try a place that needs no padding.
        let below_others = Self::map(0, page)?.start().get().saturating_sub(bytes);
        let hinted = Self::map(below_others / alignment * alignment, bytes)?;
        if hinted.start().get().is_multiple_of(alignment) {
            return Ok(hinted);
        }
        drop(hinted);
        let padded = ManuallyDrop::new(Self::map(0, bytes + alignment - page)?);
        let start = Address::new(padded.start().get().next_multiple_of(alignment));
        drop((Self(padded.start()..start), Self(start + bytes..padded.0.end)));
        Ok(Self(start..start + bytes))
    }

    fn map(hint: usize, bytes: usize) -> Result<Self> {
        let mapping = Self::map_with(hint, bytes, ProtFlags::empty())?;
        mapping.advise(0..bytes, Advice::LinuxDontDump);
        Ok(mapping)
    }

    /// Whether the system would commit `bytes` more.
    pub fn can_commit(bytes: usize) -> bool {
        Self::map_with(0, bytes, ProtFlags::READ | ProtFlags::WRITE).is_ok()
    }

    /// Makes usable every page that `bytes` touches. Returns whether it could.
    pub fn commit(&self, bytes: Range<usize>) -> bool {
        let page = rustix::param::page_size();
        let pages = bytes.start / page * page..bytes.end.next_multiple_of(page);
        self.advise(pages.clone(), Advice::LinuxDoDump);
        self.set_accessible(pages, true)
    }

    fn map_with(hint: usize, bytes: usize, access: ProtFlags) -> Result<Self> {
        let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
        let hint = std::ptr::without_provenance_mut(hint);
        // SAFETY: the kernel takes the hint only if the place is free, so nothing is replaced.
        let start = Address::new(
            unsafe { mm::mmap_anonymous(hint, bytes, access, flags)? }.expose_provenance(),
        );
        Ok(Self(start..start + bytes))
    }

    #[inline]
    pub fn start(&self) -> Address {
        self.0.start
    }

    #[inline]
    pub fn len(&self) -> usize {
        length(&self.0)
    }

    /// Asks for huge pages in `bytes`, and for none elsewhere. A kernel without them may refuse.
    pub fn use_huge_pages(&self, bytes: Range<usize>) {
        self.use_small_pages(0..self.len());
        self.allow_huge_pages(bytes);
    }

    pub fn allow_huge_pages(&self, bytes: Range<usize>) {
        self.advise(bytes, Advice::LinuxHugepage);
    }

    pub fn use_small_pages(&self, bytes: Range<usize>) {
        self.advise(bytes, Advice::LinuxNoHugepage);
    }

    /// Gives back the pages that lie wholly in `bytes`. They read as zeros afterwards. Returns their length.
    pub fn discard(&self, bytes: Range<usize>) -> usize {
        self.advise(bytes.clone(), Advice::LinuxDontNeed);
        self.whole_pages(bytes).map_or(0, |pages| length(&pages))
    }

    /// Allows or forbids access to the pages that lie wholly in `bytes`. Returns whether it could.
    pub fn set_accessible(&self, bytes: Range<usize>, accessible: bool) -> bool {
        let all = MprotectFlags::READ | MprotectFlags::WRITE;
        let access = if accessible { all } else { MprotectFlags::empty() };
        self.whole_pages(bytes).is_some_and(|pages| {
            // SAFETY: the pages are this mapping's, and no Rust reference points into the heap.
            unsafe { mm::mprotect(pages.start.as_ptr(), length(&pages), access).is_ok() }
        })
    }

    /// Sets every byte of `bytes`, which no other thread may be using.
    #[inline]
    pub fn fill(&self, bytes: Range<usize>, value: u8) {
        assert!(bytes.start <= bytes.end && bytes.end <= self.len());
        // SAFETY: the range is in the mapping, which is reached only by raw pointers and atomics.
        unsafe { (self.start() + bytes.start).as_ptr::<u8>().write_bytes(value, bytes.len()) };
    }

    fn advise(&self, bytes: Range<usize>, advice: Advice) {
        if let Some(pages) = self.whole_pages(bytes.clone()) {
            // SAFETY: the pages are this mapping's, and zeros are valid in all that it holds.
            let refused = unsafe { mm::madvise(pages.start.as_ptr(), length(&pages), advice) };
            // Locked memory cannot be discarded, yet callers count on the zeros.
            if refused.is_err() && advice == Advice::LinuxDontNeed {
                self.fill(pages.start - self.start()..pages.end - self.start(), 0);
            }
        }
    }

    fn whole_pages(&self, bytes: Range<usize>) -> Option<Span> {
        let page = rustix::param::page_size();
        let start = bytes.start.next_multiple_of(page);
        let end = bytes.end.min(self.len()) / page * page;
        (start < end).then(|| self.start() + start..self.start() + end)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if !self.0.is_empty() {
            // SAFETY: the range is this mapping's own, and nothing borrows it any longer.
            let _ = unsafe { mm::munmap(self.start().as_ptr(), self.len()) };
        }
    }
}

/// An atomic integer: any bytes are a valid value.
pub(super) trait TableItem {}
impl TableItem for AtomicU8 {}
impl TableItem for AtomicU16 {}
impl TableItem for AtomicU32 {}

/// A side table, with one entry for each equal piece of the heap.
pub(super) struct Table<T> {
    mapping: Mapping,
    entries: usize,
    /// The bytes that may get huge pages.
    huge: Range<usize>,
    entry: PhantomData<T>,
}

impl<T: TableItem> Table<T> {
    /// `entries` zeros, none committed yet, with huge pages for those in `huge`.
    pub fn new(entries: usize, huge: Range<usize>) -> Result<Self> {
        let mapping = Mapping::new(entries * size_of::<T>(), 1)?;
        mapping.use_huge_pages(Self::bytes(huge.clone()));
        Ok(Self { mapping, entries, huge: Self::bytes(huge), entry: PhantomData })
    }

    /// Lets entries that are not committed be read, as zeros.
    pub fn allow_reading(&self) -> Result<()> {
        // SAFETY: the pages are this table's, and none is writable yet.
        unsafe {
            mm::mprotect(self.mapping.start().as_ptr(), self.mapping.len(), MprotectFlags::READ)
        }
    }

    /// Makes `entries` usable. Returns whether it could.
    pub fn commit(&self, entries: Range<usize>) -> bool {
        let Range { start, end } = Self::bytes(entries);
        let base = self.mapping.start().get();
        let whole_huge_page = (base + end).next_multiple_of(CHUNK_BYTES) - base;
        self.mapping.commit(start..if self.huge.contains(&end) { whole_huge_page } else { end })
    }

    /// Sets every byte of `entries`, which no other thread may be using.
    #[inline]
    pub fn fill(&self, entries: Range<usize>, byte: u8) {
        self.mapping.fill(Self::bytes(entries), byte);
    }

    /// Gives back the memory of `entries`, zeroing some or all of them.
    pub fn discard(&self, entries: Range<usize>) {
        self.mapping.discard(Self::bytes(entries));
    }

    fn bytes(entries: Range<usize>) -> Range<usize> {
        entries.start * size_of::<T>()..entries.end * size_of::<T>()
    }
}

impl Table<AtomicU8> {
    /// A copy of `N` entries that no other thread is writing. Plain bytes let loops vectorise.
    #[inline]
    pub fn read<const N: usize>(&self, first: usize) -> [u8; N] {
        // SAFETY: the slice checks the bounds, and an `AtomicU8` is laid out as a byte.
        unsafe { self[first..first + N].as_ptr().cast::<[u8; N]>().read() }
    }

    /// Replaces `N` entries that no other thread is using.
    #[inline]
    pub fn write<const N: usize>(&self, first: usize, bytes: [u8; N]) {
        // SAFETY: as in `read`; atomics may be written through a shared reference.
        unsafe { self[first..first + N].as_ptr().cast::<[u8; N]>().cast_mut().write(bytes) }
    }
}

impl<T: TableItem> Deref for Table<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the mapping is page-aligned and holds `entries` values, valid whatever their bytes.
        // An entry that is not committed faults when it is used, and is never seen as anything else.
        unsafe { std::slice::from_raw_parts(self.mapping.start().as_ptr(), self.entries) }
    }
}
