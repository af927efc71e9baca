//! The two ways in which a managed function's roots are found.

use crate::llvm::{Module, Value};

/// Stack maps describe the frame exactly. `statepoint-example` lowers alike, but makes LLVM search
/// all of the module's functions at every load.
pub const STATEPOINTS: &str = "coreclr";
/// The frame's `llvm.gcroot` slots are exact. The rest of it is scanned as foreign frames are.
pub const SHADOW_STACK: &str = "shadow-stack";

pub fn uses_statepoints(function: Value) -> bool {
    function.gc().as_deref() == Some(STATEPOINTS)
}

pub fn statepoint_functions(module: &Module) -> Vec<Value> {
    module.definitions().into_iter().filter(|&function| uses_statepoints(function)).collect()
}

/// The functions with either strategy: all but naked ones and Rootle's own thunks.
pub fn managed_functions(module: &Module) -> Vec<Value> {
    module.definitions().into_iter().filter(|function| function.gc().is_some()).collect()
}
