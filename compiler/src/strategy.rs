//! How each managed function's roots are found, as its `gc` strategy and attributes record it.

use crate::llvm::{Attribute, Module, Place, Value};
use crate::options::Lowering;

/// The attribute that keeps a call from becoming a statepoint.
pub const LEAF: &str = "gc-leaf-function";
/// The attribute of a function that LLVM's rewrite does not see. It stays in the IR that is written.
pub const LOWERING: &str = "rootle-lowering";

/// Stack maps describe the frame exactly. `statepoint-example` lowers alike, but makes LLVM search
/// all of the module's functions at every load.
pub const STATEPOINTS: &str = "coreclr";
/// The frame's `llvm.gcroot` slots are exact. The rest of it is scanned as foreign frames are.
pub const SHADOW_STACK: &str = "shadow-stack";
/// The head of the shadow stack, by the name that LLVM looks for.
pub const CHAIN: &str = "llvm_gc_root_chain";
/// The variable that describes a module to the runtime.
pub const UNIT: &str = "rootle.unit";
/// The function that registers a module's unit. It always has a stack map.
pub const CONSTRUCTOR: &str = "rootle.register_unit";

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

/// For a function that has the statepoint strategy, once its lowering is chosen.
pub fn lowering(function: Value) -> Lowering {
    match function.attribute(Place::Function, LOWERING).map(Attribute::as_text).as_deref() {
        None => Lowering::Statepoints,
        Some("slots") => Lowering::Slots,
        Some(_) => Lowering::Ambiguous,
    }
}

pub fn set_lowering(function: Value, lowering: Lowering) {
    let name = match lowering {
        Lowering::Statepoints => return function.remove_attribute(Place::Function, LOWERING),
        Lowering::Slots => "slots",
        Lowering::Ambiguous => "ambiguous",
    };
    function.add_attribute(Place::Function, Attribute::text(LOWERING, name));
}

/// The functions that have the statepoint strategy, and a lowering that `test` accepts.
pub fn lowered_by(module: &Module, test: impl Fn(Lowering) -> bool) -> Vec<Value> {
    statepoint_functions(module).into_iter().filter(|&function| test(lowering(function))).collect()
}
