//! Questions about IR. Nothing here changes it.
//!
//! An answer that lets a barrier, a root or a statepoint be left out is a proof. For whatever an
//! analysis does not know, it gives the answer that keeps them.

pub mod addresses;
pub mod ambiguous_words;
pub mod call_graph;
pub mod callee;
pub mod cfg;
pub mod counted_loop;
pub mod flow;
pub mod graph;
pub mod hidden_references;
pub mod library;
pub mod liveness;
pub mod loops;
pub mod piecewise;
pub mod pointees;
pub mod pointer_fate;
pub mod pointers;
pub mod provenance;
pub mod runs;
pub mod type_tags;
pub mod writes;
