//! Where a pointer points, as far as its definition shows.

use rustc_hash::FxHashSet;

use crate::llvm::{Layout, Module, Opcode, Place, Type, Value, ValueKind};
use crate::markers;

/// The pointer that `pointer` is computed from by offsets alone.
pub fn origin(mut pointer: Value) -> Value {
    while matches!(pointer.operation(), Opcode::Gep | Opcode::BitCast)
        || pointer.callee_name().starts_with("llvm.threadlocal.address")
    {
        pointer = pointer.operand(0);
    }
    pointer
}

/// [`origin`], and the distance from it if that is constant.
pub fn origin_and_offset(mut pointer: Value, layout: Layout) -> (Value, Option<i64>) {
    let mut total = Some(0_i64);
    while pointer.operation() == Opcode::Gep {
        total = total.and_then(|total| total.checked_add(constant_offset(pointer, layout)?));
        pointer = pointer.operand(0);
    }
    (origin(pointer), total)
}

/// The bytes that a `getelementptr` adds, if all of its indices are constant.
pub fn constant_offset(gep: Value, layout: Layout) -> Option<i64> {
    let mut ty = gep.indexed_type();
    let mut indices = gep.operands().skip(1);
    let mut total =
        indices.next().map_or(Some(0), Value::integer)?.checked_mul(layout.size(ty) as i64)?;
    for index in indices {
        let index = index.integer()?;
        if ty.kind() == crate::llvm::TypeKind::Struct {
            total = total.checked_add(layout.offset(ty, index as usize) as i64)?;
            ty = ty.fields()[index as usize];
        } else {
            ty = ty.element();
            total = total.checked_add(index.checked_mul(layout.size(ty) as i64)?)?;
        }
    }
    Some(total)
}

/// The declared type of the variable that `origin` is, if it is one.
pub fn variable_type(origin: Value) -> Option<Type> {
    match origin.kind() {
        ValueKind::GlobalVariable => Some(origin.value_type()),
        ValueKind::Argument => parameter_type(origin, "byval"),
        _ if origin.is(Opcode::Alloca) => Some(match origin.operand(0).integer() {
            Some(count @ 2..) => origin.allocated_type().array(count as u64),
            _ => origin.allocated_type(),
        }),
        _ => None,
    }
}

/// The type in an attribute of `parameter` such as `byval` or `sret`.
pub fn parameter_type(parameter: Value, attribute: &str) -> Option<Type> {
    let place = Place::Parameter(parameter_index(parameter));
    Some(parameter.function().attribute(place, attribute)?.as_type())
}

pub fn parameter_index(parameter: Value) -> usize {
    parameter
        .function()
        .parameters()
        .iter()
        .position(|&other| other == parameter)
        .expect("its function lists it")
}

/// Whether an alloca has one place in its frame for the whole call.
pub fn is_static_alloca(value: Value) -> bool {
    value.is(Opcode::Alloca)
        && value.operand(0).integer().is_some()
        && value.block() == value.function().entry()
}

/// `pointer`, and all that is computed from it by offsets.
pub fn derivations(pointer: Value) -> Vec<Value> {
    let mut found = vec![pointer];
    let mut seen = FxHashSet::default();
    let mut next = 0;
    while let Some(&pointer) = found.get(next) {
        found.extend(
            pointer
                .users()
                .into_iter()
                .filter(|&user| user.operation() == Opcode::Gep && seen.insert(user)),
        );
        next += 1;
    }
    found
}

/// The plain pointers that come from casts of references, through offsets, merges and direct calls.
pub fn cast_from_references(module: &Module) -> FxHashSet<Value> {
    let is_to_plain = |cast: &Value| cast.ty() == Type::pointer();
    let mut pending: Vec<_> = markers::casts(module).into_iter().filter(is_to_plain).collect();
    let mut found = FxHashSet::default();
    while let Some(pointer) = pending.pop() {
        if !found.insert(pointer) {
            continue;
        }
        for user in pointer.users() {
            if matches!(user.opcode(), Opcode::Gep | Opcode::Phi | Opcode::Select) {
                pending.push(user);
            } else if let Some(callee) = user.called_function() {
                let passed = callee.parameters().into_iter().zip(user.arguments());
                pending.extend(passed.filter(|pair| pair.1 == pointer).map(|pair| pair.0));
            }
        }
    }
    found
}

/// The loads, stores and atomic instructions whose address is one of `pointer`'s [`derivations`].
pub fn accesses(pointer: Value) -> Vec<Value> {
    let through = |address: Value| {
        address
            .users()
            .into_iter()
            .filter(move |user| user.memory_access().is_some_and(|(at, _)| at == address))
    };
    derivations(pointer).into_iter().flat_map(through).collect()
}
