//! Catches `memcpy` and its kin when they are called through a pointer, wherever that came from.
//!
//! A call that has the shape of one compares its callee with it, and if they are equal runs a
//! managed function that calls it by name, and so has its barrier.

use anyhow::Result;

use crate::job::Job;
use crate::llvm::{Builder, CallingConvention, Module, Predicate, Type, TypeKind, Value};
use crate::{strategy, support};

const POINTER: TypeKind = TypeKind::Pointer;
const SIZE: TypeKind = TypeKind::Integer;

/// Each function, its parameters, and whether it is looked for even in a module that never names it.
const COPIES: [(&str, &[TypeKind], bool); 7] = [
    ("memcpy", &[POINTER, POINTER, SIZE], true),
    ("memmove", &[POINTER, POINTER, SIZE], true),
    ("mempcpy", &[POINTER, POINTER, SIZE], false),
    ("bcopy", &[POINTER, POINTER, SIZE], false),
    ("wmemcpy", &[POINTER, POINTER, SIZE], false),
    ("qsort", &[POINTER, SIZE, SIZE, POINTER], true),
    ("qsort_r", &[POINTER, SIZE, SIZE, POINTER, POINTER], false),
];

pub fn redirect(job: &Job) -> Result<()> {
    let module = job.module;
    let is_indirect = |call: &Value| {
        !call.callee().is_constant()
            && call.assembly().is_none()
            && call.callee().ty() == Type::pointer()
            && call.convention() == CallingConvention::C
            && !call.signature().is_variadic()
    };
    let calls = strategy::managed_functions(module).into_iter().flat_map(Value::calls);
    for call in calls.filter(is_indirect).collect::<Vec<_>>() {
        let (builder, pointer) = (Builder::before(call), call.callee());
        for (name, ..) in COPIES.iter().filter(|&&(name, kinds, is_usual)| {
            has_shape(call, kinds) && module.function(name).map_or(is_usual, Value::is_declaration)
        }) {
            let library = module
                .function(name)
                .unwrap_or_else(|| module.add_function(name, call.signature()));
            let is_library = builder.compare(Predicate::Eq, pointer, library);
            let chosen = builder.select(is_library, by_name(module, library, call), call.callee());
            call.set_operand(call.operand_count() - 1, chosen);
        }
    }
    Ok(())
}

fn has_shape(call: Value, kinds: &[TypeKind]) -> bool {
    let fits = |(argument, kind): (Value, &TypeKind)| {
        argument.ty().kind() == *kind && (*kind == POINTER || argument.ty() == Type::word())
    };
    matches!(call.ty().kind(), TypeKind::Void | POINTER)
        && call.signature().parameter_count() == kinds.len()
        && call.arguments().into_iter().zip(kinds).all(fits)
}

fn by_name(module: &Module, library: Value, call: Value) -> Value {
    let (signature, name) =
        (call.signature(), format!("rootle.{} {}", library.name(), call.signature()));
    module.function(&name).unwrap_or_else(|| {
        let (function, builder) =
            support::new_function(module, &name, signature, Some(call.function()));
        function.set_gc(Some(strategy::STATEPOINTS));
        let inner = builder.call_site(signature, library, &function.parameters(), &[], None);
        support::return_result(&builder, inner);
        function
    })
}
