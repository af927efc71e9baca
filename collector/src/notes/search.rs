//! Searches memory for heap addresses, at any alignment, about as fast as it can be copied.

use rootle_contract::heap_bounds::TOP_BYTE;

use crate::address::{Address, Span, WORD};
use crate::space::Space;

/// The leading bits that all heap addresses share, since the heap is aligned to its size.
#[derive(Clone, Copy)]
pub(super) struct HeapPrefix {
    top: ByteTest,
    second: ByteTest,
}

#[derive(Clone, Copy)]
struct ByteTest {
    mask: u8,
    bits: u8,
}

impl ByteTest {
    #[inline(always)]
    fn passes(self, byte: u8) -> bool {
        byte & self.mask == self.bits
    }
}

impl HeapPrefix {
    #[inline]
    pub fn of(space: &Space) -> Self {
        let Span { start, end } = space.span();
        let (mask, bits) = ((end - start).wrapping_neg().to_le_bytes(), start.get().to_le_bytes());
        let test = |index: usize| ByteTest { mask: mask[index], bits: bits[index] };
        Self { top: test(TOP_BYTE), second: test(TOP_BYTE - 1) }
    }

    /// Whether `word` may be a reference, or become one when its lower bytes have been written.
    #[inline]
    pub fn may_start(self, word: usize) -> bool {
        word != 0 && self.top.passes(word.to_le_bytes()[TOP_BYTE])
    }

    /// Calls `found` with each place whose top byte lies in `span`, and which may hold a heap
    /// address. It gets the word too, if all of that lies in `span`.
    ///
    /// # Safety
    /// The memory must be readable.
    #[inline(always)]
    pub unsafe fn search(self, span: Span, mut found: impl FnMut(Address, Option<usize>)) {
        let bytes = span.end - span.start;
        let whole = span.start..span.start + bytes.saturating_sub(WORD - 1);
        // SAFETY: each word that starts in `whole` ends in `span`, and so do the bytes at the edges.
        unsafe {
            let mut check = |place: Address| {
                found(place, Some(place.as_ptr::<usize>().read_unaligned()));
            };
            let rest = self.search_by::<64>(whole.clone(), &mut check);
            let rest = self.search_by::<16>(rest, &mut check);
            for place in (rest.start.get()..rest.end.get()).map(Address::new) {
                if self.top.passes((place + TOP_BYTE).as_ptr::<u8>().read()) {
                    check(place);
                }
            }
            let before = 0..bytes.min(TOP_BYTE);
            let after = whole.end - span.start + TOP_BYTE..bytes;
            for byte in before.chain(after).map(|index| span.start + index) {
                if self.top.passes(byte.as_ptr::<u8>().read()) {
                    found(byte - TOP_BYTE, None);
                }
            }
        }
    }

    /// Tries `N` of the `places` at a time, in vector registers. Returns those that are left.
    #[inline(always)]
    unsafe fn search_by<const N: usize>(
        self,
        mut places: Span,
        found: &mut impl FnMut(Address),
    ) -> Span {
        while places.end - places.start >= N {
            // SAFETY: the caller gives places at which a whole word can be read.
            let bytes = |index: usize| unsafe { (places.start + index).as_ptr::<[u8; N]>().read() };
            let (top, second) = (bytes(TOP_BYTE), bytes(TOP_BYTE - 1));
            let hits: [u8; N] = std::array::from_fn(|index| {
                u8::from(self.top.passes(top[index]) & self.second.passes(second[index]))
            });
            if hits.iter().fold(0, |any, hit| any | hit) != 0 {
                for (index, eight) in hits.as_chunks::<WORD>().0.iter().enumerate() {
                    let mut eight = u64::from_le_bytes(*eight);
                    while eight != 0 {
                        found(places.start + index * WORD + eight.trailing_zeros() as usize / 8);
                        eight &= eight - 1;
                    }
                }
            }
            places.start = places.start + N;
        }
        places
    }
}
