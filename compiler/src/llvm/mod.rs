//! libLLVM's C API, loaded at run time, behind small handle types.
//!
//! Call [`Llvm::load`] first. All modules share one context, on one thread. A handle is valid
//! until the thing that it names is erased or its [`Module`] is dropped.

mod api;
mod attribute;
mod block;
mod builder;
mod call;
mod constant;
mod global;
mod instruction;
mod locate;
mod machine;
mod module;
mod numbering;
mod types;
mod value;

pub use attribute::{Attribute, Memory, Place};
pub use block::Block;
pub use builder::Builder;
pub use call::{Bundle, CallingConvention, TailKind};
pub use global::Linkage;
pub use instruction::{Opcode, Predicate};
pub use locate::Llvm;
pub use machine::{FileKind, Machine, set_options};
pub use module::Module;
pub use types::{Layout, Type, TypeKind};
pub use value::{Value, ValueKind};
