//! Layouts that a header cannot hold: a prefix, then any number of elements.

use std::borrow::Cow;
use std::ffi::c_void;

use crate::address::WORD;

/// What a [`TraceFn`] calls for each slot that holds a reference now. The reference may be null,
/// tagged, or point inside an object, but must not be an immediate.
pub type VisitFn = unsafe extern "C" fn(slot: *mut c_void, context: *mut c_void);

/// Reports the references in the `bytes` at `start`: a whole object, or one element. It runs in a
/// pause, on any worker.
pub type TraceFn =
    unsafe extern "C" fn(start: *mut c_void, bytes: usize, visit: VisitFn, context: *mut c_void);

/// Frees what a dead object owned. It gets a copy of the object's prefix, whose references are stale.
pub type ReleaseFn = unsafe extern "C" fn(prefix: *mut c_void);

/// A word that holds a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field {
    /// Bytes from the start of its [`Part`].
    pub offset: usize,
    /// Whether it may point inside an object, or just past one.
    pub interior: bool,
}

/// The prefix of a [`Layout`], or its element.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// The size.
    pub bytes: usize,
    /// The words that always hold references.
    pub fields: Vec<Field>,
    /// Finds the others. The prefix's is given the whole object, its size rounded up to words.
    /// The element's lets a big array be scanned in pieces.
    pub trace: Option<TraceFn>,
}

impl Part {
    pub(crate) fn has_references(&self) -> bool {
        !self.fields.is_empty() || self.trace.is_some()
    }

    fn checked(mut self) -> Result<Self, LayoutError> {
        self.fields.sort_unstable();
        for field in &self.fields {
            if !field.offset.is_multiple_of(WORD) {
                return Err(LayoutError::MisalignedField(field.offset));
            }
            if field.offset.saturating_add(WORD) > self.bytes {
                return Err(LayoutError::FieldOutside { offset: field.offset, bytes: self.bytes });
            }
        }
        match self.fields.windows(2).find(|pair| pair[0].offset == pair[1].offset) {
            Some(pair) => Err(LayoutError::RepeatedField(pair[0].offset)),
            None => Ok(self),
        }
    }
}

/// Why a layout was refused.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum LayoutError {
    #[error("the reference at offset {0} is not aligned to 8 bytes")]
    MisalignedField(usize),
    #[error("the reference at offset {offset} lies outside the {bytes} bytes that hold it")]
    FieldOutside { offset: usize, bytes: usize },
    #[error("the reference at offset {0} is listed twice")]
    RepeatedField(usize),
    #[error("elements that hold references need prefix and element sizes that are multiples of 8")]
    MisalignedElements,
    #[error("an alignment of {0} is not supported: use 8 or 16")]
    Alignment(usize),
    #[error("only a layout whose prefix has a trace function can own memory")]
    UntracedOwner,
}

/// Where the references are in objects of one type.
#[derive(Clone, Debug)]
#[repr(align(16))] // A header keeps 44 bits of the address.
pub struct Layout {
    pub(crate) prefix: Part,
    pub(crate) element: Part,
    pub(crate) aligned_to_16: bool,
    /// The sorted offsets of the ambiguous words in the prefix, and of those in an element.
    pub(crate) ambiguous: [Cow<'static, [usize]>; 2],
    pub(crate) release: Option<ReleaseFn>,
}

impl Layout {
    /// Any number of ambiguous words.
    pub fn ambiguous() -> &'static Self {
        static LAYOUT: Layout = Layout {
            prefix: Part { bytes: 0, fields: Vec::new(), trace: None },
            element: Part { bytes: WORD, fields: Vec::new(), trace: None },
            aligned_to_16: false,
            ambiguous: [Cow::Borrowed(&[]), Cow::Borrowed(&[0])],
            release: None,
        };
        &LAYOUT
    }

    /// A layout, kept until the process ends, since objects refer to it.
    ///
    /// # Safety
    /// Each trace function must be safe to call on every object of this layout, a zeroed one
    /// included, and report only slots of that object, or of memory that it [owns](Self::owning).
    pub unsafe fn new(
        prefix: Part,
        element: Part,
        alignment: usize,
    ) -> Result<&'static Self, LayoutError> {
        if !alignment.is_power_of_two() || alignment > 16 {
            return Err(LayoutError::Alignment(alignment));
        }
        let (prefix, element) = (prefix.checked()?, element.checked()?);
        let whole_words = (prefix.bytes | element.bytes).is_multiple_of(WORD) && element.bytes > 0;
        if element.has_references() && !whole_words {
            return Err(LayoutError::MisalignedElements);
        }
        let (aligned_to_16, ambiguous) = (alignment == 16, Default::default());
        Ok(Box::leak(Box::new(Self { prefix, element, aligned_to_16, ambiguous, release: None })))
    }

    /// This layout, with words that may or may not be references. What one points at or into is
    /// kept, and does not move. An offset in the first element stands for each element.
    pub fn with_ambiguous(&self, offsets: &[usize]) -> Result<&'static Self, LayoutError> {
        let mut layout = self.clone();
        let first_element = self.prefix.bytes;
        for &offset in offsets {
            let is_in_element = offset >= first_element && self.element.bytes > 0;
            let offset = if is_in_element { offset - first_element } else { offset };
            layout.ambiguous[usize::from(is_in_element)].to_mut().push(offset);
        }
        let whole_words = (first_element | self.element.bytes).is_multiple_of(WORD);
        if !layout.ambiguous[1].is_empty() && !whole_words {
            return Err(LayoutError::MisalignedElements);
        }
        for (part, offsets) in [&self.prefix, &self.element].into_iter().zip(&mut layout.ambiguous)
        {
            offsets.to_mut().sort_unstable();
            let mut all = part.clone();
            all.fields.extend(offsets.iter().map(|&offset| Field { offset, interior: true }));
            all.checked()?;
        }
        Ok(Box::leak(Box::new(layout)))
    }

    /// This layout, for objects that own memory outside the heap. The prefix's trace function may
    /// report slots there, and `release` runs after the pause that finds the object dead.
    ///
    /// # Safety
    /// `release` must be safe on any thread, for the prefix of any such object, a zeroed one
    /// included. It must not use the heap.
    pub unsafe fn owning(&self, release: ReleaseFn) -> Result<&'static Self, LayoutError> {
        self.prefix.trace.ok_or(LayoutError::UntracedOwner)?;
        Ok(Box::leak(Box::new(Self { release: Some(release), ..self.clone() })))
    }

    /// Whether its objects must come from [`Mutator::allocate_tracked`](crate::Mutator::allocate_tracked).
    #[inline]
    pub fn is_tracked(&self) -> bool {
        self.release.is_some() || self.has_ambiguous_words()
    }

    #[inline]
    pub(crate) fn has_ambiguous_words(&self) -> bool {
        self.ambiguous.iter().any(|offsets| !offsets.is_empty())
    }

    pub(crate) fn has_references(&self) -> bool {
        self.prefix.has_references() || self.element.has_references() || self.has_ambiguous_words()
    }

    pub(crate) fn as_detail(&'static self) -> u64 {
        (std::ptr::from_ref(self).expose_provenance() / 16) as u64
    }
}

impl super::Header {
    /// The layout of an object of that kind.
    #[inline]
    pub(crate) fn layout(self) -> Option<&'static Layout> {
        let layout = std::ptr::with_exposed_provenance(self.detail() as usize * 16);
        // SAFETY: headers of this kind are made only from `as_detail`, and layouts are never freed.
        (self.kind() == super::Kind::Layout).then(|| unsafe { &*layout })
    }
}
