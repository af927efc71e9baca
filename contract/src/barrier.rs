//! The tables that the write barrier uses: a byte for each line, and a byte for each block.
//!
//! The line of an address is `address >> LINE_SHIFT & mask`. After a store to a line that is
//! [`LineState::Old`], the barrier makes it [`LineState::Dirty`] and its block [`BLOCK_DIRTY`].

/// The name of the variable that says where the tables are.
pub const SYMBOL: &str = "rootle_barrier";
/// The offset in that variable of the line table's address.
pub const LINES_OFFSET: usize = 0;
/// The offset of the mask for a line's number.
pub const MASK_OFFSET: usize = 8;
/// The offset of the block table's address.
pub const BLOCKS_OFFSET: usize = 16;
/// The variable's size.
pub const SIZE: usize = 24;

/// From an address to its line.
pub const LINE_SHIFT: u32 = 7;
/// From an address to its block.
pub const BLOCK_SHIFT: u32 = 15;
/// From a line to its block.
pub const LINE_TO_BLOCK_SHIFT: u32 = BLOCK_SHIFT - LINE_SHIFT;
/// Bytes in a line.
pub const LINE_BYTES: usize = 1 << LINE_SHIFT;
/// Bytes in a block.
pub const BLOCK_BYTES: usize = 1 << BLOCK_SHIFT;

/// A store matters only if its value's line has a state of at most this line's, which holds no
/// object. That is [`LineState::Young`], but while the old objects are being marked.
pub const THRESHOLD_LINE: usize = 0;

/// The byte of a block that has a dirty line.
pub const BLOCK_DIRTY: u8 = 1;

/// The byte of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum LineState {
    /// Free, or holding young objects.
    Young = 0,
    /// Holds old objects, none of which refers to a young one.
    Old = 1,
    /// Holds old objects, and has been written since the last collection.
    Dirty = 2,
    /// Holds an object that the running collection has reached.
    Marked = 3,
}
