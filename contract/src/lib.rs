//! What compiled code and the runtime must agree on, each stated once. It depends on nothing.
//!
//! Objects that have been compiled keep these values, so changing one needs a new [`ABI_VERSION`].
//!
//! ```
//! use rootle_contract::header::{self, Kind};
//!
//! // Two words after the header, of which the second is a reference.
//! let pair = header::encode(Kind::Bitmap, 3, 0b10);
//! assert_eq!(header::WORDS.get(pair), 3);
//! assert_eq!(header::DETAIL.get(pair), 0b10);
//! ```

#![no_std]

pub mod bare;
pub mod barrier;
mod bit_field;
pub mod header;
pub mod heap_bounds;
pub mod run;
pub mod stack_maps;
pub mod tlab;
pub mod unit;

pub use bit_field::BitField;

/// The version of these encodings. The runtime refuses a [unit](mod@unit) that has another.
pub const ABI_VERSION: u32 = 1;

/// Bytes in a word.
pub const WORD: usize = 8;

/// The name of the 32-bit variable that polls read. It is not zero while a collection waits.
pub const STOP_FLAG_SYMBOL: &str = "rootle_stop_requested";
