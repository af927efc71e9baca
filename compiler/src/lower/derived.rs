//! Leaves only bases live across safepoints. A derived pointer, which may be far outside its object,
//! is kept as a distance from its base, and made again at each later use.

use crate::analysis::cfg::Cfg;
use crate::analysis::liveness::Crossings;
use crate::analysis::pointers::origin_and_offset;
use crate::derivation::{build_bases, derived_pointers};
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
