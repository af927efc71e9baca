//! Puts calls of the runtime, and LLVM's own GC intrinsics, into the one form that later steps expect.

use anyhow::Result;
use rootle_contract::heap_bounds::REMEMBER_RANGE_SYMBOL;

use super::attributes::is_only_cast;
use crate::analysis::callee::{Callee, LEAF, is_allocation};
use crate::job::Job;
use crate::llvm::{Attribute, Builder, Opcode, Place, Type, TypeKind, Value};
use crate::refusal::Refusal;
use crate::strategy::uses_statepoints;

/// With these, LLVM deletes or reorders stores that the collector reads, or merges allocations.
const UNSAFE_ON_FUNCTION: [&str; 9] = [
    "memory",
    "nofree",
    "nosync",
    "nocallback",
    "willreturn",
    "speculatable",
    "allockind",
    "allocsize",
    "alloc-family",
];
const UNSAFE_ON_RESULT: [&str; 2] = ["noalias", "dereferenceable"];

pub fn normalise(job: &Job) -> Result<()> {
    let module = job.module;
    let is_runtime =
        |function: &Value| function.is_declaration() && function.name().starts_with("rootle_");
    for function in module.functions().into_iter().filter(is_runtime) {
        for target in function.callers().into_iter().chain([function]) {
            UNSAFE_ON_FUNCTION
                .iter()
                .chain(&[LEAF])
                .for_each(|name| target.remove_attribute(Place::Function, name));
            UNSAFE_ON_RESULT.iter().for_each(|name| target.remove_attribute(Place::Result, name));
        }
        if function.name() == REMEMBER_RANGE_SYMBOL {
            function.add_flag(LEAF);
        }
    }
    for call in module
        .calls_of("rootle_alloc")
        .into_iter()
        .filter(|&call| is_allocation(call) && call.callee().is_declaration())
    {
        retype_allocation(call)?;
    }
    for call in module.calls_of("llvm.gcread") {
        call.replace_with(Builder::before(call).load(call.ty(), call.operand(1)));
    }
    for call in module.calls_of("llvm.gcwrite") {
        let (builder, value, slot) = (Builder::before(call), call.operand(0), call.operand(2));
        if uses_statepoints(call.function()) {
            builder.store(builder.cast(Opcode::AddrSpaceCast, value, Type::reference()), slot);
        } else {
            builder.store(value, slot);
        }
        call.erase();
    }
    let is_store = |call: &Value| {
        call.is(Opcode::Call) && call.arguments().len() == 2 && call.operand(1).ty().is_reference()
    };
    for call in module
        .function("rootle_store")
        .iter()
        .flat_map(|function| function.callers())
        .filter(is_store)
    {
        if call.operand(0).ty().kind() == TypeKind::Pointer && !call.is_used() {
            Builder::before(call).store(call.operand(1), call.operand(0));
            call.erase();
        }
    }
    for call in module.definitions().into_iter().flat_map(Value::calls) {
        // LLVM's rewrites of library calls, such as printf to puts, assume plain pointers.
        let is_library = call
            .called_function()
            .is_some_and(|callee| callee.is_declaration() && !callee.is_intrinsic());
        if is_library && call.arguments().iter().any(|argument| argument.ty().is_reference()) {
            call.remove_attribute(Place::Function, "builtin");
            call.add_flag("nobuiltin");
        }
        if matches!(Callee::of(call), Callee::Defined(_)) {
            call.remove_attribute(Place::Function, LEAF);
        }
    }
    Ok(())
}

/// Frontends declare sizes as `i32`, or the result as a plain pointer that they cast at once.
fn retype_allocation(call: Value) -> Result<()> {
    let name = call.callee_name();
    let arguments = call.arguments();
    let wanted = match name.as_str() {
        "rootle_alloc_ambiguous" => 1,
        "rootle_alloc_array" => 3,
        _ => 2,
    };
    let has_layout = name == "rootle_alloc_layout";
    if arguments.len() != wanted
        || call.ty().kind() != TypeKind::Pointer
        || (!has_layout && arguments.iter().any(|argument| argument.ty().bits().is_none()))
    {
        return Err(Refusal::new(
            call,
            format!("`{name}` is called as `{}`", call.signature()),
            "declare it as rootle.h does: it takes i64 sizes and returns ptr addrspace(1)",
        )
        .into());
    }
    let is_cast = !call.ty().is_reference() && uses_statepoints(call.function());
    if is_cast && !is_only_cast(call) {
        return Err(Refusal::new(
            call,
            format!("`{name}` returns a plain pointer, which is not a root"),
            "declare it to return ptr addrspace(1)",
        )
        .into());
    }
    let builder = Builder::before(call);
    let arguments: Vec<_> = arguments
        .into_iter()
        .map(|argument| {
            argument.ty().bits().map_or(argument, |_| builder.resize(argument, Type::word()))
        })
        .collect();
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let new = call.similar_call(
        Type::function(if is_cast { Type::reference() } else { call.ty() }, &types),
        call.callee(),
        &arguments,
        &call.bundles(),
    );
    new.copy_attributes(Place::Function, call, Place::Function);
    new.add_attribute(Place::Result, Attribute::number("align", 8));
    if is_cast {
        call.users().into_iter().for_each(|cast| cast.replace_with(new));
        call.erase();
    } else {
        call.replace_with(new);
    }
    Ok(())
}
