//! Which allocations may be left out, and what their arguments say about the object.

use crate::analysis::callee::is_allocation;
use crate::analysis::runs::WORD;
use crate::llvm::{Type, Value};

/// A larger object would only be spilled, and may be meant to run out of memory.
pub const MOST_WORDS: u64 = 32;
pub const MOST_BYTES: u64 = MOST_WORDS * WORD;

/// The attribute of an allocation that must happen.
const KEPT: &str = "rootle-kept";

/// An object's size, and the words in it that are references.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub words: u64,
    references: u64,
}

/// What is known of an allocation that may be left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Shaped(Shape),
    /// It has a layout, or may be one of several shapes, so only its uses show what its words are.
    Unknown,
}

pub fn keep(allocation: Value) {
    allocation.add_flag(KEPT);
}

impl Form {
    /// The error says why `allocation` must stay on the heap.
    pub fn of(allocation: Value) -> Result<Self, &'static str> {
        if allocation.has_flag(KEPT) {
            return Err("its result is ignored, so it is there for its effect on the collector");
        }
        if !allocation.bundles().is_empty() || allocation.has_flag("statepoint-id") {
            return Err("the frontend asks for a record of this call");
        }
        if !allocation.ty().is_reference() || !allocation.callee().is_declaration() {
            return Err("it is not the runtime's allocator");
        }
        let arguments = allocation.arguments();
        let number = |index: usize| {
            let number = arguments[index].integer();
            number.map(|it| it as u64).ok_or("its size or its references are not constant")
        };
        let small = |words: u64| {
            (words <= MOST_WORDS).then_some(words).ok_or("it is larger than 256 bytes")
        };
        let low_bits = |count: u64| (1 << count) - 1;
        Ok(match allocation.callee_name().as_str() {
            "rootle_alloc" => {
                let words = small(number(0)?.div_ceil(WORD))?;
                Self::Shaped(Shape { words, references: number(1)? & low_bits(words) })
            }
            "rootle_alloc_array" if number(0)?.is_multiple_of(WORD) => {
                let prefix = number(0)? / WORD;
                let words = small(prefix.saturating_add(number(2)?))?;
                let elements = low_bits(words) & !low_bits(prefix);
                Self::Shaped(Shape { words, references: number(1)? & low_bits(prefix) | elements })
            }
            "rootle_alloc_layout" => small(number(1)?).map(|_| Self::Unknown)?,
            "rootle_alloc_ambiguous" => return Err("its words are ambiguous"),
            _ => return Err("its arguments are for the runtime to judge"),
        })
    }

    pub fn shape(self) -> Option<Shape> {
        match self {
            Self::Shaped(shape) => Some(shape),
            Self::Unknown => None,
        }
    }

    /// Whether `bytes` at `offset` may be held in a variable, as one reference or as plain data.
    pub fn admits(self, offset: i64, bytes: u64, is_reference: bool) -> bool {
        let limit = self.shape().map_or(MOST_BYTES, |shape| shape.words * WORD);
        let Some(offset) =
            u64::try_from(offset).ok().filter(|it| it.saturating_add(bytes) <= limit)
        else {
            return false;
        };
        let mut words = offset / WORD..(offset + bytes).div_ceil(WORD);
        (!is_reference || offset.is_multiple_of(WORD))
            && self.shape().is_none_or(|it| words.all(|word| it.refers(word) == is_reference))
    }
}

impl Shape {
    pub fn refers(self, word: u64) -> bool {
        self.references >> word & 1 == 1
    }

    pub fn has_references(self) -> bool {
        self.references != 0
    }

    pub fn word_type(self, word: u64) -> Type {
        if self.refers(word) { Type::reference() } else { Type::word() }
    }
}

/// The allocations among `instructions` that may be left out.
pub fn removable(instructions: &[Value]) -> impl Iterator<Item = (Value, Form)> {
    let allocations = instructions.iter().copied().filter(|&it| is_allocation(it));
    allocations.filter_map(|allocation| Some((allocation, Form::of(allocation).ok()?)))
}
