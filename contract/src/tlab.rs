//! The start of each thread's block: its allocation buffers, and whether it is blocked.

use crate::bare::Class;

/// The name of the thread-local variable.
pub const SYMBOL: &str = "rootle_tlab";
/// The offset of the address where the next header goes.
pub const CURSOR_OFFSET: usize = 0;
/// The offset of the address where the buffer ends. All up to it is zeroed.
pub const LIMIT_OFFSET: usize = 8;
/// The offset of a word that is not zero while collections go on without the thread.
pub const BLOCKED_OFFSET: usize = 16;
/// The offset of what must be added to a bare object's size to reach the next in its buffer. It is
/// zero, or a word if the runtime has given them headers after all, or too much for any buffer.
pub const GAP_OFFSET: usize = 24;

/// The offset of the cursor and the limit for a `class` of bare objects. That cursor is the next
/// object's address.
pub const fn buffer_offset(class: Class) -> usize {
    32 + 16 * (class.0 - Class::FIRST.0) as usize
}

/// The runtime zeroes this much at a time, so compiled code prefetches this far ahead.
pub const ZEROED_BYTES: usize = 8 << 10;
