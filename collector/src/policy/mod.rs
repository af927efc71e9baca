//! Decisions: how big the nursery and the heap are, when to trace everything, and what to move.

pub(crate) mod evacuation;
pub(crate) mod machine;
mod sizing;

pub(crate) use sizing::{Outcome, Sizing};
