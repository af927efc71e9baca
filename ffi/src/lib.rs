//! The C ABI of the Rootle garbage collector.
