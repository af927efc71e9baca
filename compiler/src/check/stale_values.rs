//! References, and values that hold them, which are used after a safepoint as they were before it.

use rustc_hash::FxHashSet;

use super::{Body, Report, Rule};
use crate::llvm::{Opcode, Value};

static UNRELOCATED_USE: Rule = Rule::error(
    "unrelocated-use",
    "the object may have moved, and only the result of gc.relocate has its new address",
    "list the reference in the statepoint's \"gc-live\" bundle and use its gc.relocate, or leave both to rewrite-statepoints-for-gc",
);

static AGGREGATE: Rule = Rule::error(
    "aggregate",
    "the rewrite relocates pointers and vectors, and nothing inside a struct or an array",
    "after optimising, extract the references where the value is made and rebuild it at each use; `rootle cc` does",
);

pub fn check(body: &Body, report: &mut Report) {
    for (value, safepoint, user) in find(body) {
        if value.ty().is_aggregate() {
            report.add(&AGGREGATE, || body.crossing("aggregate", value, safepoint, user));
        } else if body.subject.calls.is_rewritten {
            report.add(&UNRELOCATED_USE, || body.crossing("reference", value, safepoint, user));
        }
    }
}

/// Each value that a collection could change, with a safepoint that it crosses and a use after that.
pub fn find(body: &Body) -> impl Iterator<Item = (Value, Value, Value)> {
    let movable = movable_values(body);
    let values = body.function.parameters().into_iter().chain(body.instructions.iter().copied());
    values.filter(move |value| movable.contains(value)).filter_map(|value| {
        body.crossings.crossed_by(value)?;
        let mut users = value.users().into_iter().filter(|&user| !ignores_address(user));
        users.find_map(|user| Some((value, body.crossings.between(value, &[user])?, user)))
    })
}

/// Leaves out what is made from constants alone, and from the casts that `super::casts` follows.
fn movable_values(body: &Body) -> FxHashSet<Value> {
    use Opcode::*;
    let passes_on = |value: &Value| {
        matches!(
            value.opcode(),
            Gep | BitCast
                | Phi
                | Select
                | Freeze
                | InsertValue
                | ExtractValue
                | InsertElement
                | ExtractElement
                | ShuffleVector
                | IntToPtr
                | AddrSpaceCast
        )
    };
    let values = body.function.parameters().into_iter().chain(body.instructions.iter().copied());
    let mut pending: Vec<_> = values.filter(|value| !passes_on(value)).collect();
    let mut movable = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if value.ty().holds_references() && movable.insert(value) {
            pending.extend(value.users().into_iter().filter(passes_on));
        }
    }
    movable
}

/// No move changes how a reference compares with a constant, or the numbers that lie beside it.
fn ignores_address(user: Value) -> bool {
    match user.opcode() {
        Opcode::ICmp => user.operands().any(Value::is_constant),
        Opcode::ExtractValue => !user.ty().holds_references(),
        Opcode::Phi => !user.is_used(),
        _ => false,
    }
}
