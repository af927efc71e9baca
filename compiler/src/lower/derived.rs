//! Leaves only bases live across safepoints. A derived pointer, which may be far outside its object,
//! is kept as a distance from its base, and made again at each later use.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cfg::Cfg;
use crate::analysis::liveness::Crossings;
use crate::analysis::pointers::origin_and_offset;
use crate::llvm::{Builder, Opcode, Value};

pub fn keep_as_offsets(function: Value, is_safepoint: fn(Value) -> bool) {
    let cfg = Cfg::new(function);
    let instructions = cfg.instructions();
    let derived = derived_pointers(&instructions);
    if derived.is_empty() {
        return;
    }
    let crossings = Crossings::new(&cfg, is_safepoint);
    let crosses = |value: &Value| derived.contains(value) && crossings.crossed_by(*value).is_some();
    let crossing: Vec<_> = instructions.iter().copied().filter(crosses).collect();
    let bases = build_bases(&instructions, &derived, &crossing);
    // The distances use the pointers where they are made, so the other uses are listed first.
    let far_users = |&pointer: &Value| {
        pointer.users().into_iter().filter(|&user| !crossings.is_adjacent(pointer, user)).collect()
    };
    let users: Vec<Vec<_>> = crossing.iter().map(far_users).collect();
    for (pointer, users) in crossing.into_iter().zip(users) {
        let (builder, base) = (Builder::after(pointer), bases[&pointer]);
        let distance = match origin_and_offset(pointer, function.layout()) {
            (origin, Some(bytes)) if origin == base => Value::word(bytes as u64),
            _ => builder.binary(Opcode::Sub, builder.address(pointer), builder.address(base)),
        };
        pointer.replace_in(users, |place| Builder::before(place).offset(base, distance));
    }
}

/// Whether `value` only selects or rearranges the references that it is given.
pub(super) fn passes_references(value: Value) -> bool {
    use Opcode::*;
    value.ty().scalar().is_reference()
        && matches!(
            value.opcode(),
            Phi | Select | Freeze | BitCast | ExtractElement | InsertElement | ShuffleVector
        )
}

pub(super) fn derived_pointers(instructions: &[Value]) -> FxHashSet<Value> {
    let is_offset = |value: &Value| value.is(Opcode::Gep) && value.ty().scalar().is_reference();
    let mut pending: Vec<_> = instructions.iter().copied().filter(is_offset).collect();
    let mut derived: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(pointer) = pending.pop() {
        let users = pointer.users().into_iter();
        pending.extend(users.filter(|&user| passes_references(user) && derived.insert(user)));
    }
    derived
}

/// The base of each of `wanted`, with as many lanes. Whatever merges pointers gets a twin that merges their bases.
pub(super) fn build_bases(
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
