//! Writes to the heap that lack a barrier, in a module which tells the runtime that it has them all.

use super::{Body, Report, Rule, calls};
use crate::analysis::pointers::{derivations, origin};
use crate::llvm::{Module, Opcode, Type, Value, ValueKind};

/// In the second field of a `rootle_unit`.
const HAS_BARRIERS: i64 = 1;

static MISSING_BARRIER: Rule = Rule::error(
    "missing-barrier",
    "the module's unit promises barriers, so a minor collection does not look at this slot and frees or moves its object",
    "follow the write with the barrier or with rootle_remember_range: copies and 8-byte atomics may carry references too",
);

/// Without the promise every collection is a full one, which needs no barrier.
pub fn are_promised(module: &Module) -> bool {
    let promises = |unit: Value| {
        let fields =
            (unit.kind() == ValueKind::GlobalVariable).then(|| unit.initializer()).flatten();
        fields.and_then(|it| it.member(1)?.integer()).is_some_and(|flags| flags & HAS_BARRIERS != 0)
    };
    let users = module.function("rootle_register_unit").map(Value::users).unwrap_or_default();
    users.into_iter().filter(|user| user.is_call()).flat_map(Value::arguments).any(promises)
}

pub fn check(body: &Body, report: &mut Report) {
    for &write in &body.instructions {
        let Some((slot, kind)) = written_slot(write).filter(|(slot, _)| slot.ty().is_reference())
        else {
            continue;
        };
        if !is_new_object(body, origin(slot), write) && !is_given_to_barrier(slot) {
            report.add(&MISSING_BARRIER, || {
                body.subject.finding(write, format!("{kind} has no write barrier"), &[write])
            });
        }
    }
}

fn written_slot(write: Value) -> Option<(Value, &'static str)> {
    let name = write.callee_name();
    if (name.starts_with("llvm.memcpy") || name.starts_with("llvm.memmove"))
        && !name.contains("element")
    {
        return Some((write.operand(0), "a copy into the heap"));
    }
    let (slot, value) =
        write.memory_access().filter(|&(_, value)| value != write && !value.is_constant())?;
    if value.ty().holds_references() {
        return Some((slot, "a store of a reference"));
    }
    let replaces = !write.is(Opcode::AtomicRmw) || write.is_exchange();
    (write.is_atomic() && replaces && value.ty() == Type::word())
        .then_some((slot, "an 8-byte atomic write"))
}

/// An object is young until the first safepoint after its allocation.
fn is_new_object(body: &Body, object: Value, write: Value) -> bool {
    let is_made = |value: Value| calls::is_allocation(value) || value.is(Opcode::IntToPtr);
    (is_made(object) || (object.is(Opcode::Phi) && object.operands().all(is_made)))
        && body.crossings.between(object, &[write]).is_none()
}

/// A barrier needs the slot's address, as a number or as an argument of a call that cannot collect.
fn is_given_to_barrier(slot: Value) -> bool {
    let takes_address = |user: Value| {
        let is_barrier = |callee: Value| !callee.is_intrinsic() && !calls::is_statepoint(user);
        matches!(user.opcode(), Opcode::PtrToInt | Opcode::PtrToAddr | Opcode::AddrSpaceCast)
            || calls::target(user).is_some_and(is_barrier)
    };
    let object = origin(slot);
    object.is_constant()
        || derivations(object).into_iter().flat_map(Value::users).any(takes_address)
}
