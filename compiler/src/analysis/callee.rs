//! What a call may do, judged from its callee's name and attributes.

use super::library;
use crate::llvm::{Place, Value};
pub use crate::strategy::LEAF;

const RETURNS_TWICE: &[&str] = &[
    "setjmp",
    "_setjmp",
    "sigsetjmp",
    "__sigsetjmp",
    "getcontext",
    "vfork",
    "llvm.eh.sjlj.setjmp",
];

/// The intrinsics that call code of the program's choosing begin with one of these.
const CALLING_INTRINSICS: [&str; 3] =
    ["llvm.experimental.patchpoint", "llvm.experimental.deoptimize", "llvm.objc."];

/// The instructions with which inline assembly leaves for other code, or for the kernel.
const LEAVING_INSTRUCTIONS: [&str; 7] = ["call", "callq", "syscall", "int", "bl", "blr", "svc"];

/// The attribute of an allocation that stands where its object escapes, not where the frontend put it.
pub const MADE_LATE: &str = "rootle-made-late";

/// Where a call leads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Callee {
    /// No collection can happen during the call.
    Leaf,
    /// A function whose body is in this module.
    Defined(Value),
    /// Anything else.
    Unknown,
}

impl Callee {
    pub fn of(call: Value) -> Self {
        if let Some((text, _)) = call.assembly() {
            let mut words =
                text.split(|letter: char| letter.is_whitespace() || ";:,*$#{}|".contains(letter));
            let leaves = words.any(|word| LEAVING_INSTRUCTIONS.contains(&&*word.to_lowercase()));
            return if leaves { Self::Unknown } else { Self::Leaf };
        }
        match call.called_function() {
            _ if returns_twice(call) => Self::Leaf,
            Some(function) if function.is_exact_definition() => Self::Defined(function),
            Some(_) if is_calling_intrinsic(call) && !call.has_flag(LEAF) => Self::Unknown,
            Some(function) if function.is_intrinsic() || library::is_pure(function) => Self::Leaf,
            // Other pipelines mark variadic calls only because LLVM cannot rewrite them.
            _ if call.call_attribute(Place::Function, LEAF).is_some()
                && !call.signature().is_variadic() =>
            {
                Self::Leaf
            }
            _ => Self::Unknown,
        }
    }
}

pub fn is_calling_intrinsic(call: Value) -> bool {
    call.called_function().is_some_and(|callee| {
        callee.is_intrinsic()
            && CALLING_INTRINSICS.iter().any(|prefix| callee.name().starts_with(prefix))
    })
}

/// Whether a collection can happen in `instruction`, once every other call has been marked as a leaf.
pub fn is_settled_safepoint(instruction: Value) -> bool {
    let is_leaf = |callee: Value| {
        callee.has_flag(LEAF) || (callee.is_intrinsic() && !is_calling_intrinsic(instruction))
    };
    instruction.is_call()
        && !instruction.has_flag(LEAF)
        && !instruction.called_function().is_some_and(is_leaf)
}

pub fn returns_twice(call: Value) -> bool {
    call.call_attribute(Place::Function, "returns_twice").is_some()
        || RETURNS_TWICE.contains(&call.callee_name().as_str())
}

/// Whether `function` calls `setjmp` or its like, so that any of its code may run again.
pub fn has_second_return(function: Value) -> bool {
    function.calls().into_iter().any(returns_twice)
}

/// Whether `value` is a call that returns a new, zeroed, young object.
pub fn is_allocation(value: Value) -> bool {
    matches!(
        value.callee_name().as_str(),
        "rootle_alloc" | "rootle_alloc_array" | "rootle_alloc_layout" | "rootle_alloc_ambiguous"
    )
}

/// Whether attributes promise that the callee keeps no copy of argument `index`.
pub fn only_borrows(call: Value, index: usize) -> bool {
    let attribute = |name| call.call_attribute(Place::Parameter(index), name);
    // LLVM 21 renamed `nocapture` to `captures(none)`.
    attribute("nocapture").is_some()
        || attribute("byval").is_some()
        || attribute("captures").is_some_and(|captures| captures.as_number() == 0)
}

/// Whether attributes promise that the callee writes nothing through argument `index`, then or later.
pub fn only_reads(call: Value, index: usize) -> bool {
    let has = |name: &&str| call.call_attribute(Place::Parameter(index), name).is_some();
    only_borrows(call, index) && ["readonly", "readnone", "byval"].iter().any(has)
}
