//! Finds the object that a derived pointer was made from, through phis, vectors and aggregates.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::{Builder, Opcode, Value};

/// Whether `value` only selects or rearranges the references that it is given.
pub fn passes_references(value: Value) -> bool {
    use Opcode::*;
    value.ty().scalar().is_reference()
        && matches!(
            value.opcode(),
            Phi | Select | Freeze | BitCast | ExtractElement | InsertElement | ShuffleVector
        )
}

/// The offsets from references among `instructions`, and all that pass them on.
pub fn derived_pointers(instructions: &[Value]) -> FxHashSet<Value> {
    derived_through(instructions, passes_references)
}

/// The same, with what `passes_on` accepts.
pub fn derived_through(instructions: &[Value], passes_on: fn(Value) -> bool) -> FxHashSet<Value> {
    let is_offset = |value: &Value| value.is(Opcode::Gep) && value.ty().scalar().is_reference();
    let mut pending: Vec<_> = instructions.iter().copied().filter(is_offset).collect();
    let mut derived: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(pointer) = pending.pop() {
        let users = pointer.users().into_iter();
        pending.extend(users.filter(|&user| passes_on(user) && derived.insert(user)));
    }
    derived
}

/// The base of each of `wanted` that is derived, with as many lanes. Whatever merges pointers gets a twin that merges their bases.
pub fn build_bases(
    instructions: &[Value],
    derived: &FxHashSet<Value>,
    wanted: &[Value],
) -> FxHashMap<Value, Value> {
    let (mut pending, mut needed) = (wanted.to_vec(), FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        if derived.contains(&pointer) && needed.insert(pointer) {
            pending.extend(pointer.operands());
        }
    }
    let (mut bases, mut twins) = (FxHashMap::default(), Vec::new());
    for &pointer in instructions.iter().filter(|pointer| needed.contains(pointer)) {
        let builder = Builder::before(pointer);
        let base = if pointer.is(Opcode::Gep) {
            let source = pointer.operand(0);
            builder.splat(bases.get(&source).copied().unwrap_or(source), pointer.ty())
        } else {
            let twin = builder.copy_of(pointer);
            twins.push(twin);
            twin
        };
        bases.insert(pointer, base);
    }
    for twin in twins {
        for (index, operand) in twin.operands().enumerate() {
            bases.get(&operand).inspect(|&&base| twin.set_operand(index, base));
        }
    }
    bases
}
