//! The kinds of object and of tagging that the random test mixes.

use std::ffi::c_void;
use std::sync::LazyLock;

use rootle_collector::*;

/// Word 0 of every object holds its number.
#[derive(Clone, Copy, Debug)]
pub enum Species {
    /// So many words, with references where the bitmap says.
    Plain(usize, u64),
    /// A prefix of so many words, whose last is a reference, then so many references.
    Array(usize, usize),
    /// Aligned to 16 bytes, with a reference past word 63, then so many (data, slice) pairs.
    Slices(usize),
    /// So many (is it a reference?, value) pairs, found by a callback for each.
    Unions(usize),
    /// The same, with one callback for the object.
    OpaqueUnions(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum FieldKind {
    Reference,
    Interior,
    /// The word before says whether it is a reference.
    Union,
}

const SLICES_PREFIX: usize = 70;

impl Species {
    pub fn shape(self) -> Shape {
        static LAYOUTS: LazyLock<[&Layout; 3]> = LazyLock::new(layouts);
        match self {
            Self::Plain(words, bitmap) => Shape::plain(8 * words, bitmap & !1).bare(),
            Self::Array(prefix, count) => {
                Shape::array(8 * prefix, 1 << (prefix - 1), count).unwrap()
            }
            Self::Slices(count) => Shape::of_layout(LAYOUTS[0], count),
            Self::Unions(count) => Shape::of_layout(LAYOUTS[1], count),
            Self::OpaqueUnions(count) => Shape::of_layout(LAYOUTS[2], count),
        }
    }

    pub fn words(self) -> usize {
        match self {
            Self::Plain(words, _) => words,
            Self::Array(prefix, count) => prefix + count,
            Self::Slices(count) => SLICES_PREFIX + 2 * count,
            Self::Unions(count) | Self::OpaqueUnions(count) => 1 + 2 * count,
        }
    }

    /// What word `index` holds, unless it is data.
    pub fn field(self, index: usize) -> Option<FieldKind> {
        let (kind, holds) = match self {
            _ if index == 0 => return None,
            Self::Plain(_, bitmap) => {
                (FieldKind::Reference, index < 64 && bitmap >> index & 1 == 1)
            }
            Self::Array(prefix, _) => (FieldKind::Reference, index >= prefix - 1),
            Self::Slices(_) if index < SLICES_PREFIX => (FieldKind::Reference, index % 68 == 1),
            Self::Slices(_) => (FieldKind::Interior, index % 2 == 1),
            Self::Unions(_) | Self::OpaqueUnions(_) => (FieldKind::Union, index.is_multiple_of(2)),
        };
        holds.then_some(kind)
    }
}

fn layouts() -> [&'static Layout; 3] {
    let part = |words: usize, fields: &[usize], interior, trace| Part {
        bytes: 8 * words,
        fields: fields.iter().map(|word| Field { offset: 8 * word, interior }).collect(),
        trace,
    };
    [
        (part(SLICES_PREFIX, &[69, 1], false, None), part(2, &[1], true, None), 16),
        (part(1, &[], false, None), part(2, &[], false, Some(trace_pairs as TraceFn)), 8),
        (part(1, &[], false, Some(trace_pairs as TraceFn)), part(2, &[], false, None), 8),
    ]
    // SAFETY: `trace_pairs` reads and reports only the words that it is given.
    .map(|(prefix, element, alignment)| unsafe { Layout::new(prefix, element, alignment) }.unwrap())
}

/// Visits the pairs that end where the bytes do.
unsafe extern "C" fn trace_pairs(
    start: *mut c_void,
    bytes: usize,
    visit: VisitFn,
    context: *mut c_void,
) {
    for offset in (bytes % 16..bytes).step_by(16) {
        // SAFETY: the pair lies within the bytes.
        unsafe {
            if start.byte_add(offset).cast::<usize>().read() == 1 {
                visit(start.byte_add(offset + 8), context);
            }
        }
    }
}

/// A tagging, two tags that mark references, and one that marks an immediate.
#[derive(Clone, Copy, Debug)]
pub struct Scheme {
    pub tagging: Tagging,
    pub tags: [usize; 2],
    pub immediate: usize,
}

const fn scheme(masks: [u64; 3], low_tags: u8, tags: [usize; 2], immediate: usize) -> Scheme {
    let [address_mask, test_mask, test_bits] = masks;
    Scheme { tagging: Tagging { address_mask, test_mask, test_bits, low_tags }, tags, immediate }
}

pub const UNTAGGED: Scheme = Scheme { tagging: Tagging::NONE, tags: [0, 0], immediate: 1 << 50 };
pub const LOW_BITS: Scheme = scheme([!7, 0, 0], 0b1000_0010, [1, 7], 0);
pub const TOP_BYTE: Scheme = scheme([!0 >> 8, 0, 0], 0xff, [0, 0xab << 56], 1 << 50);
pub const BOTH_ENDS: Scheme =
    scheme([0x00ff_ffff_ffff_fff8, 1 << 61, 0], 0xff, [5 << 56 | 3, 0], 1 << 61);
pub const NAN_BOXED: Scheme = scheme(
    [!0 >> 16, 0xfffc << 48, 0xfffc << 48],
    0xff,
    [0xfffc << 48, 0xffff << 48],
    0x4000 << 48,
);
