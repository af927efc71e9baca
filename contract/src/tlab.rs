//! The start of each thread's block: its allocation buffer, and whether it is blocked.

/// The name of the thread-local variable.
pub const SYMBOL: &str = "rootle_tlab";
/// The offset of the address where the next header goes.
pub const CURSOR_OFFSET: usize = 0;
/// The offset of the address where the buffer ends. All up to it is zeroed.
pub const LIMIT_OFFSET: usize = 8;
/// The offset of a word that is not zero while collections go on without the thread.
pub const BLOCKED_OFFSET: usize = 16;

/// The runtime zeroes this much at a time, so compiled code prefetches this far ahead.
pub const ZEROED_BYTES: usize = 8 << 10;
