//! Where the heap is, so that compiled code can tell that a stored value is no reference.
//!
//! A word may refer to the heap only if `(word & ADDRESS_MASK) - start < bytes`, unsigned. That
//! covers every tagging scheme, and pointers just past an object. For a value that is stored in
//! pieces, byte [`TOP_BYTE`] of such a word has `byte - top_first <= top_span`, in 8 unsigned bits.
//! All four fields are zero until there is a heap.

/// The name of the variable.
pub const SYMBOL: &str = "rootle_heap_bounds";
/// The offset of `start`, which has 64 bits.
pub const START_OFFSET: usize = 0;
/// The offset of `bytes`, which has 64 bits.
pub const BYTES_OFFSET: usize = 8;
/// The offset of `top_first`, which has 8 bits.
pub const TOP_FIRST_OFFSET: usize = 16;
/// The offset of `top_span`, which has 8 bits.
pub const TOP_SPAN_OFFSET: usize = 17;
/// The variable's size.
pub const SIZE: usize = 24;

/// The bits of a word that may hold a heap address. Linux maps nothing higher unless asked to.
pub const ADDRESS_MASK: u64 = 0xffff_ffff_ffff;
/// The index of the highest byte within [`ADDRESS_MASK`].
pub const TOP_BYTE: usize = 5;

/// The function that follows a store through a plain pointer, or any copy, that may have written a
/// reference. It takes the address and the length in bytes, and is not a safepoint.
pub const REMEMBER_RANGE_SYMBOL: &str = "rootle_remember_range";
