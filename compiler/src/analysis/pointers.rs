//! Where a pointer points, as far as its definition shows.

use rustc_hash::FxHashSet;

use crate::llvm::{Layout, Opcode, Place, Type, TypeKind, Value, ValueKind};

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
pub fn origin_and_offset(pointer: Value, layout: Layout) -> (Value, Option<i64>) {
    let terms = terms_from_origin(pointer, layout).filter(|(_, indices)| indices.is_empty());
    (origin(pointer), terms.map(|(offset, _)| offset))
}

/// The bytes that a `getelementptr` adds, if all of its indices are constant.
pub fn constant_offset(gep: Value, layout: Layout) -> Option<i64> {
    let (offset, indices) = offset_terms(gep, layout)?;
    indices.is_empty().then_some(offset)
}

/// What a `getelementptr` adds: a constant, and each index that is not one, with its scale.
pub fn offset_terms(gep: Value, layout: Layout) -> Option<(i64, Vec<(Value, u64)>)> {
    let mut ty =
        Some(gep.indexed_type()).filter(|ty| !ty.is_scalable() && !gep.ty().is_vector())?;
    let (mut total, mut indices) = (0_i64, Vec::new());
    for (depth, index) in gep.operands().skip(1).enumerate() {
        if depth > 0 && ty.kind() == TypeKind::Struct {
            let field = index.integer()? as usize;
            total = total.checked_add(layout.offset(ty, field) as i64)?;
            ty = ty.field(field);
            continue;
        }
        ty = if depth > 0 { ty.element() } else { ty };
        match index.integer() {
            Some(index) => total = total.checked_add(index.checked_mul(layout.size(ty) as i64)?)?,
            None => indices.push((index, layout.size(ty))),
        }
    }
    Some((total, indices))
}

/// [`offset_terms`] for all that leads from the [`origin`] to `pointer`.
pub fn terms_from_origin(mut pointer: Value, layout: Layout) -> Option<(i64, Vec<(Value, u64)>)> {
    let (mut total, mut indices) = (0_i64, Vec::new());
    while pointer.operation() == Opcode::Gep {
        let (offset, more) = offset_terms(pointer, layout)?;
        total = total.checked_add(offset)?;
        indices.extend(more);
        pointer = pointer.operand(0);
    }
    Some((total, indices))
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
