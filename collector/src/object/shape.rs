//! A request for an object: its size and its header.

use std::sync::atomic::Ordering::Release;

use rootle_contract::header::{
    ARRAY_PREFIX_REFS, ARRAY_PREFIX_WORDS, DETAIL, MAX_ARRAY_PREFIX_WORDS, MAX_SMALL_WORDS,
    array_detail,
};

use rootle_contract::bare;

use super::{Class, Header, Kind, LARGE_PREFIX, Layout, Object};
use crate::address::{Address, WORD};
use crate::sync::fence;

/// The size of an object to allocate, and where its references are.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    header: Header,
    /// With the header. It saturates, so an absurd request is merely too big.
    words: usize,
    /// The bitmap of a [`Kind::Trailed`] object.
    trailer: Option<u64>,
    aligned_to_16: bool,
    /// Which kind of bare object it may be. The other fields describe it with a header.
    class: Class,
}

/// Why a request describes no object.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the prefix of an array must be a multiple of 8 bytes, not {0}")]
pub struct ShapeError(usize);

impl Shape {
    /// `bytes` of data, in which bit `i` of `ref_words` says that word `i` is a reference.
    #[inline]
    pub fn plain(bytes: usize, ref_words: u64) -> Self {
        let words = bytes.div_ceil(WORD);
        let bitmap = ref_words & low_bits(words);
        if bitmap <= DETAIL.max() {
            Self::new(Kind::Bitmap, words, bitmap)
        } else {
            Self::trailed(words, words, bitmap)
        }
    }

    /// A prefix, described as for [`plain`](Self::plain), then `count` references.
    #[inline]
    pub fn array(prefix_bytes: usize, ref_words: u64, count: usize) -> Result<Self, ShapeError> {
        if !prefix_bytes.is_multiple_of(WORD) {
            return Err(ShapeError(prefix_bytes));
        }
        let prefix = prefix_bytes / WORD;
        let (words, bitmap) = (prefix.saturating_add(count), ref_words & low_bits(prefix));
        Ok(if count == 0 {
            Self::plain(prefix_bytes, bitmap)
        } else if prefix <= MAX_ARRAY_PREFIX_WORDS {
            Self::new(Kind::Array, words, array_detail(prefix, bitmap))
        } else {
            Self::trailed(words, prefix, bitmap)
        })
    }

    /// The prefix of `layout`, then `count` of its elements.
    #[inline]
    pub fn of_layout(layout: &'static Layout, count: usize) -> Self {
        let bytes = layout.element.bytes.saturating_mul(count).saturating_add(layout.prefix.bytes);
        let shape = Self::new(Kind::Layout, bytes.div_ceil(WORD), layout.as_detail());
        Self { aligned_to_16: layout.aligned_to_16, ..shape }
    }

    /// The shape that compiled code would have allocated inline with `header`, if it is one.
    #[inline]
    pub fn of_header(header: u64) -> Option<Self> {
        let (may_be_bare, header) = (header & bare::REQUEST != 0, Header(header & !bare::REQUEST));
        let words = header.words();
        let described = match header.kind() {
            Kind::Bitmap => header.detail() & !low_bits(words.saturating_sub(1)) == 0,
            Kind::Array => {
                let prefix = ARRAY_PREFIX_WORDS.get(header.detail()) as usize;
                prefix < words && ARRAY_PREFIX_REFS.get(header.detail()) & !low_bits(prefix) == 0
            }
            _ => false,
        };
        let clean = header == Header::new(header.kind(), words, header.detail());
        let shape =
            Self { header, words, trailer: None, aligned_to_16: false, class: Class::HEADED };
        let shape = if may_be_bare { shape.bare() } else { shape };
        (described && clean && (2..=MAX_SMALL_WORDS).contains(&words)).then_some(shape)
    }

    /// The same object, with no header if it is small and the heap can do without. A pointer just
    /// past such an object must be given to [`Heap::note_end`](crate::Heap::note_end).
    #[inline]
    pub fn bare(self) -> Self {
        let class = Class::of(self.payload_bytes(), self.header.detail());
        if self.header.kind() == Kind::Bitmap { Self { class, ..self } } else { self }
    }

    #[inline]
    pub(crate) fn class(&self) -> Class {
        self.class
    }

    #[inline]
    pub(crate) fn headed(&self) -> Self {
        Self { class: Class::HEADED, ..*self }
    }

    pub(crate) fn weak() -> Self {
        Self::new(Kind::Weak, 1, 0)
    }

    pub(crate) fn ephemeron() -> Self {
        Self::new(Kind::Ephemeron, 3, 0)
    }

    #[inline]
    fn new(kind: Kind, payload_words: usize, detail: u64) -> Self {
        // An empty object gets a word, so that its address is inside it and its own.
        let words = payload_words.max(1).saturating_add(1);
        let header = Header::new(kind, if words > MAX_SMALL_WORDS { 0 } else { words }, detail);
        Self { header, words, trailer: None, aligned_to_16: false, class: Class::HEADED }
    }

    fn trailed(payload_words: usize, tail: usize, bitmap: u64) -> Self {
        let tail = (tail as u64).min(DETAIL.max());
        let shape = Self::new(Kind::Trailed, payload_words.saturating_add(1), tail);
        Self { trailer: Some(bitmap), ..shape }
    }

    /// The same object, as a large one.
    pub(crate) fn made_large(&self) -> Self {
        Self { header: Header::new(self.header.kind(), 0, self.header.detail()), ..self.headed() }
    }

    #[inline]
    pub(crate) fn is_large(&self) -> bool {
        self.header.is_large()
    }

    #[inline]
    pub(crate) fn payload_bytes(&self) -> usize {
        self.words.wrapping_sub(1).saturating_mul(WORD)
    }

    /// The bytes that [`place`](Self::place) may need.
    #[inline]
    pub(crate) fn room(&self) -> usize {
        let before = if self.is_large() || self.aligned_to_16 { LARGE_PREFIX } else { WORD };
        self.payload_bytes().saturating_add(before)
    }

    /// Makes the object at `start`, or a word later if it must be aligned.
    ///
    /// # Safety
    /// `start` must be the caller's own zeroed heap memory, [`room`](Self::room) bytes long.
    #[inline]
    pub(crate) unsafe fn place(&self, start: Address) -> Object {
        let before_header = if self.is_large() {
            Some((self.words * WORD) as u64)
        } else {
            let misaligned = self.aligned_to_16 && start.get().is_multiple_of(16);
            misaligned.then_some(Header::FILLER.0)
        };
        // SAFETY: the caller gives the room, and the header is written before anything reads it.
        let object = unsafe {
            if let Some(word) = before_header {
                start.as_ptr::<u64>().write(word);
                Object::at(start + 2 * WORD)
            } else {
                Object::at(start + WORD)
            }
        };
        object.set_header(self.header);
        if let Some(bitmap) = self.trailer {
            object.slot(self.words - 2).store(bitmap as usize);
        }
        // The program may publish the reference by a plain store. A thread that follows it must
        // still find the header and the zeros. That thread's loads depend on the reference, which orders them.
        fence(Release);
        object
    }
}

/// A bitmap of the first `count` words.
#[inline]
pub(super) fn low_bits(count: usize) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}
