//! Root runs: evenly spaced root words in a frame or a global variable.
//!
//! A run is three words: an address, a count and a [`Shape`]. A [unit](mod@crate::unit) lists those of
//! globals. Those of a frame end each statepoint's deopt values, followed by their number and
//! [`TRAILER_MAGIC`].

use core::ffi::c_void;

use crate::BitField;

/// The last deopt value of a statepoint that lists runs: "RootleR1".
pub const TRAILER_MAGIC: u64 = 0x526F_6F74_6C65_5231;
/// The deopt values that one run takes.
pub const VALUES_PER_RUN: usize = 3;

/// The first word of the object that holds a frame's list of pins: "RootlePL". The others are
/// ambiguous roots for as long as a word of a stack points at it.
pub const PIN_LIST_MAGIC: u64 = 0x526F_6F74_6C65_504C;

/// Flag: the words may or may not be references.
pub const AMBIGUOUS: u64 = 1;
/// Flag: the run stands for the whole frame, as ambiguous words.
pub const WHOLE_FRAME: u64 = 2;
/// Flag: the address is the registering thread's copy of a thread-local variable.
pub const THREAD_LOCAL: u64 = 4;
/// Flag: the word is the head of a shadow stack.
pub const SHADOW_CHAIN: u64 = 8;
/// Flag, of a record's first run: the call passes nothing on the stack, so a foreign callee keeps
/// nothing at the bottom of this frame.
pub const NO_STACK_ARGUMENTS: u64 = 16;
/// Flag, of a run of no words: its address is that of the frame's watermark, a word that is zeroed
/// before the call. While a value that a collector puts there stays, no outer frame has run.
pub const WATERMARK: u64 = 32;
/// Flag: no code can write the words until the call has returned.
pub const PRIVATE: u64 = 64;

const FLAGS: BitField = BitField { shift: 0, bits: 8 };
const STRIDE: BitField = BitField { shift: 8, bits: 24 };
const OFFSET: BitField = BitField { shift: 32, bits: 32 };

const _: () = assert!(BitField::fill_a_word(&[FLAGS, STRIDE, OFFSET]));

/// How the words of a run lie, and what they hold: word `i` is at `address + offset + i * stride`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Bytes from the run's address to its first word.
    pub offset: u64,
    /// Bytes from one word to the next.
    pub stride: u64,
    /// Any of this module's flags.
    pub flags: u64,
}

impl Shape {
    /// The greatest offset that fits.
    pub const MAX_OFFSET: u64 = OFFSET.max();
    /// The greatest stride that fits.
    pub const MAX_STRIDE: u64 = STRIDE.max();

    /// The shape as one word, or `None` if a field does not fit.
    pub const fn encode(self) -> Option<u64> {
        if self.offset > OFFSET.max() || self.stride > STRIDE.max() || self.flags > FLAGS.max() {
            return None;
        }
        Some(OFFSET.place(self.offset) | STRIDE.place(self.stride) | FLAGS.place(self.flags))
    }

    /// The reverse of [`encode`](Self::encode).
    pub const fn decode(word: u64) -> Self {
        Self { offset: OFFSET.get(word), stride: STRIDE.get(word), flags: FLAGS.get(word) }
    }

    /// Whether `flag` is set.
    pub const fn has(self, flag: u64) -> bool {
        self.flags & flag != 0
    }
}

/// `rootle_root_run`: a run as a unit lists it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RunSpec {
    /// The variable.
    pub address: *mut c_void,
    /// The number of words.
    pub count: usize,
    /// An encoded [`Shape`].
    pub shape: u64,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_is_encoded_whole_or_not_at_all() {
        let widest =
            Shape { offset: Shape::MAX_OFFSET, stride: Shape::MAX_STRIDE, flags: AMBIGUOUS };
        assert_eq!(widest.encode().map(Shape::decode), Some(widest));
        assert_eq!(Shape { offset: widest.offset + 1, ..widest }.encode(), None);
        assert_eq!(Shape { stride: widest.stride + 1, ..widest }.encode(), None);
    }
}
