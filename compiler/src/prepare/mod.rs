//! Before optimisation: keeps LLVM from hiding a reference, and refuses what cannot be made sound.

pub mod ambiguous_words;
pub mod attributes;
pub mod casts;
pub mod copies;
pub mod coroutines;
pub mod dead_code;
pub mod element_atomic;
pub mod far_variables;
pub mod loose_loads;
pub mod masks;
pub mod pins;
pub mod round_trips;
pub mod runtime_calls;
pub mod spellings;
pub mod stack_objects;
pub mod statepoints;
pub mod tail_calls;
mod thread_locals;
pub mod thrown;
pub mod undeclared_words;
pub mod unit;
pub mod variables;
