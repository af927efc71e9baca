//! libLLVM's C API, loaded at run time, behind small handle types.
//!
//! Call [`Llvm::load`] first. A thread's modules share one context. Each call checks the kinds of
//! its handles and the bounds of its indices, since LLVM does not.
//!
//! What no check can see is whether a handle is still live: it is until the thing that it names is
//! erased, LLVM's passes run, or its [`Module`] is dropped. So handles never leave this crate, and
//! but for [`numbering`] and [`orc`] are used only in a process that may be thrown away.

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
mod orc;
mod passing;
mod types;
mod value;

pub use api::discard_context;
pub use attribute::{Attribute, Memory, Place};
pub use block::Block;
pub use builder::Builder;
pub use call::{Bundle, CallingConvention, TailKind};
pub use global::Linkage;
pub use instruction::{Opcode, Predicate};
pub use locate::Llvm;
pub use machine::{FileKind, Machine, major_version, set_options};
pub use module::Module;
pub use orc::{Linked, Linker};
pub use types::{Layout, Type, TypeKind};
pub use value::{Value, ValueKind};
