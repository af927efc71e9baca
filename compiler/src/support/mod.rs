//! Code that the compiler adds to a module: the fast paths in `fast_paths.ll`, and small thunks.

mod constants;

use std::sync::OnceLock;

use anyhow::Result;
use rootle_contract::heap_bounds;

use crate::llvm::{Attribute, Builder, Linkage, Module, Opcode, Place, Type, Value};
use crate::options::Options;
use crate::strategy::LEAF;

/// The module's table of global roots.
pub const ROOT_TABLE: &str = "rootle.roots";

/// The attributes that say which instructions a function may use, and how it is protected.
const CODE_GENERATION: [&str; 8] = [
    "target-cpu",
    "target-features",
    "tune-cpu",
    "min-legal-vector-width",
    "frame-pointer",
    "sign-return-address",
    "sign-return-address-key",
    "branch-target-enforcement",
];

/// Declares a function of the runtime or of `fast_paths.ll`, unless the module has it already.
pub fn declare(module: &Module, name: &str, result: Type, parameters: &[Type]) -> Value {
    module
        .function(name)
        .unwrap_or_else(|| module.add_function(name, Type::function(result, parameters)))
}

/// Calls a function of the runtime or of `fast_paths.ll`.
pub fn call(
    module: &Module,
    builder: &Builder,
    name: &str,
    result: Type,
    arguments: &[Value],
) -> Value {
    let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let function = declare(module, name, result, &parameters);
    builder.call_site(Type::function(result, &parameters), function, arguments, &[], None)
}

/// As [`call`], for a function that cannot collect.
pub fn call_leaf(
    module: &Module,
    builder: &Builder,
    name: &str,
    result: Type,
    arguments: &[Value],
) -> Value {
    let call = call(module, builder, name, result, arguments);
    call.add_flag(LEAF);
    call
}

/// Gives bodies to the fast paths that `module` declares.
pub fn link_fast_paths(module: &Module, options: &Options) -> Result<()> {
    let access = options.target.runtime_access(options.beside_runtime);
    let text = [include_str!("fast_paths.ll"), include_str!("sort.ll"), &access].concat();
    let parse = || Module::parse(constants::fill_in(&text).as_bytes(), "fast_paths.ll");
    if options.loading.is_none() {
        return module.link(parse()?);
    }
    // A JIT's process compiles many modules with the same options, and each needs few of these.
    static BITCODE: OnceLock<Vec<u8>> = OnceLock::new();
    if BITCODE.get().is_none() {
        _ = BITCODE.set(parse()?.bitcode());
    }
    module.link(Module::read_lazily(BITCODE.get().expect("it has just been set"))?)
}

/// A new internal function with no `gc` strategy, compiled for the same processor as `neighbour`.
pub fn new_function(
    module: &Module,
    name: &str,
    signature: Type,
    neighbour: Option<Value>,
) -> (Value, Builder) {
    let function = module.add_function(name, signature);
    function.set_linkage(Linkage::INTERNAL);
    function.add_flag("noinline");
    add_unwind_table(function);
    for attribute in
        CODE_GENERATION.iter().filter_map(|name| neighbour?.attribute(Place::Function, name))
    {
        function.add_attribute(Place::Function, attribute);
    }
    (function, Builder::at_end(function.append_block()))
}

/// Without this, a function that LLVM finds to be `nounwind` gets no CFI.
pub fn add_unwind_table(function: Value) {
    function.add_attribute(Place::Function, Attribute::unwind_table());
}

/// `rootle_root_run`.
pub fn run_type() -> Type {
    Type::structure(&[Type::pointer(), Type::word(), Type::word()])
}

/// This thread's copy of a variable, as a plain pointer.
pub fn thread_address(module: &Module, builder: &Builder, variable: Value) -> Value {
    let intrinsic = module.intrinsic("llvm.threadlocal.address", &[variable.ty()]);
    builder.cast(Opcode::AddrSpaceCast, builder.call(intrinsic, &[variable]), Type::pointer())
}

/// Tells the runtime of bytes that were just written, in the heap or outside it.
pub fn remember_range(module: &Module, builder: &Builder, start: Value, bytes: Value) {
    let arguments = [builder.plain_pointer(start), builder.resize(bytes, Type::word())];
    call_leaf(module, builder, heap_bounds::REMEMBER_RANGE_SYMBOL, Type::void(), &arguments);
}

/// Returns the result of `call`, which may have none.
pub fn return_result(builder: &Builder, call: Value) {
    builder.ret((call.ty() != Type::void()).then_some(call));
}
