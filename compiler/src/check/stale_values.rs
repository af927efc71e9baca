//! References, and values that hold them, which are used after a safepoint as they were before it.

use rustc_hash::FxHashSet;

use super::{Body, Report, Rule, calls};
use crate::analysis::addresses::TAG_BITS;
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

static MASKED_ADDRESS: Rule = Rule::error(
    "masked-address",
    "the mask clears bits of the address, so the result is no reference, and yet the rewrite reports it as a root",
    "read tags with `ptrtoint` and `and`, before the safepoint; or compile with `rootle cc`, which does",
);

pub fn check(body: &Body, report: &mut Report) {
    for mask in body.calls().filter(|&call| clears_address(call)) {
        let listing = || mask.users().into_iter().find(|&user| user.is_statepoint());
        if let Some(safepoint) = body.crossings.crossed_by(mask).or_else(listing) {
            report.add(&MASKED_ADDRESS, || {
                let what = format!(
                    "the result of llvm.ptrmask is held across {}",
                    calls::describe(safepoint)
                );
                body.subject.finding(mask, what, &[mask, safepoint])
            });
        }
    }
    for (value, safepoint, user) in find(body) {
        if value.ty().is_aggregate() {
            report.add(&AGGREGATE, || body.crossing("aggregate", value, safepoint, user));
        } else if body.subject.calls.is_rewritten {
            report.add(&UNRELOCATED_USE, || body.crossing("reference", value, safepoint, user));
        }
    }
}

fn clears_address(call: Value) -> bool {
    call.callee_name().starts_with("llvm.ptrmask")
        && call.ty().is_reference()
        && call.operand(1).integer().is_some_and(|mask| mask | TAG_BITS != -1)
}

/// Each value that a collection could change, with a safepoint that it crosses and a use after that.
pub fn find(body: &Body) -> impl Iterator<Item = (Value, Value, Value)> {
    movable_values(body).filter_map(|value| {
        body.crossings.crossed_by(value)?;
        let mut users = value.users().into_iter().filter(|&user| !ignores_address(user));
        users.find_map(|user| Some((value, body.crossings.between(value, &[user])?, user)))
    })
}

/// Leaves out what is made from constants alone, and from the casts that `super::casts` follows.
pub fn movable_values(body: &Body) -> impl Iterator<Item = Value> {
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
    let mut pending: Vec<_> = values.clone().filter(|value| !passes_on(value)).collect();
    let mut movable = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if value.ty().holds_references() && movable.insert(value) {
            pending.extend(value.users().into_iter().filter(passes_on));
        }
    }
    values.filter(move |value| movable.contains(value))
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
