//! Questions about IR. Nothing here changes it.

pub mod addresses;
pub mod call_graph;
pub mod callee;
pub mod cfg;
pub mod counted_loop;
mod graph;
pub mod hidden_references;
pub mod liveness;
pub mod pointers;
pub mod runs;
pub mod type_tags;
