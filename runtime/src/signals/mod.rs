//! Signals: the program's, and the one that stops a straggler.
//!
//! A signal can come at any instruction, and its handler may never return. So the runtime stands in
//! front of every handler. It puts a signal off while the thread is in the runtime, and otherwise
//! leaves the thread in a state that is sound whichever way the handler ends.

pub mod actions;
mod handling;
pub mod jumps;
mod postpone;
mod stop;
pub mod stragglers;
