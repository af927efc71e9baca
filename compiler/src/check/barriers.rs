//! Writes to the heap that lack a barrier, in a module which tells the runtime that it has them all.

use super::{Body, Report, Rule, calls, casts};
use crate::analysis::pointers::{accesses, derivations, origin, variable_type};
use crate::analysis::provenance::{Bits, Provenance, is_reference};
use crate::analysis::writes::{self, Contents, Write};
use crate::llvm::{Module, Opcode, Type, TypeKind, Value, ValueKind};

/// In the second field of a `rootle_unit`.
const HAS_BARRIERS: i64 = 1;

static MISSING_BARRIER: Rule = Rule::error(
    "missing-barrier",
    "the module's unit promises barriers, so a minor collection does not look at this slot and frees or moves its object",
    "follow the write with the barrier or with rootle_remember_range: copies and 8-byte atomics may carry references too",
);

static MOVED_WORD: Rule = Rule::note(
    "moved-word",
    "LLVM turns short copies into loads and stores of numbers, and a reference that is moved so needs its barrier",
    "if it may be a reference, or part of one, follow the write with the barrier; a `!tbaa` tag shows that it is not",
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

pub fn check(body: &Body, provenance: &Provenance, report: &mut Report) {
    for &write in &body.instructions {
        let seen = writes::of(write, provenance).into_iter();
        let seen = seen.filter_map(|it| Some((it.address, describe(write, it)?)));
        let indirect = indirect_copy(body, write)
            .map(|to| (to, (&MISSING_BARRIER, "a copy through a function pointer")));
        for (address, (rule, what)) in seen.chain(indirect) {
            let Some(object) = object_at(address) else { continue };
            if !is_new_object(body, object, write) && !is_given_to_barrier(body, object) {
                report.add(rule, || {
                    body.subject.finding(write, format!("{what} has no write barrier"), &[write])
                });
            }
        }
    }
}

/// The reference that `address` is computed from, perhaps through a cast.
fn object_at(address: Value) -> Option<Value> {
    let start = origin(address);
    let start = if start.is(Opcode::AddrSpaceCast) && !start.ty().is_reference() {
        origin(start.operand(0))
    } else {
        start
    };
    Some(start).filter(|it| it.ty().scalar().is_reference() && !it.is_constant())
}

fn describe(instruction: Value, write: Write) -> Option<(&'static Rule, &'static str)> {
    let value = match write.contents {
        // The runtime's element-atomic copies have barriers.
        Contents::Range(..) if instruction.callee_name().contains("element") => return None,
        Contents::Range(..) => return Some((&MISSING_BARRIER, "a copy into the heap")),
        Contents::Value(value, _) | Contents::Lanes { lanes: value, .. } => value,
    };
    let is_bytes =
        value.ty().scalar().kind() == TypeKind::Byte || value.ty().scalar() == Type::int(8);
    let source = value.is(Opcode::Load).then(|| value.operand(0));
    Some(match write.bits {
        _ if is_reference(value) || casts::is_object_address(value) => {
            (&MISSING_BARRIER, "a store of a reference")
        }
        _ if instruction.memory_access().is_some()
            && instruction.is_atomic()
            && value.ty() == Type::word() =>
        {
            (&MISSING_BARRIER, "an 8-byte atomic write")
        }
        Bits::Copied if is_bytes => {
            (&MISSING_BARRIER, "a copy of bytes, which may be parts of a reference,")
        }
        Bits::Copied
            if source.into_iter().chain([write.address]).any(is_also_used_for_reference) =>
        {
            (&MISSING_BARRIER, "a copy of a reference as numbers")
        }
        Bits::Copied => (&MOVED_WORD, "a store of what was only loaded"),
        _ => return None,
    })
}

/// Whether the code shows that a reference lies at this very address.
fn is_also_used_for_reference(address: Value) -> bool {
    let is_of_reference = |access: &Value| {
        access
            .memory_access()
            .is_some_and(|(at, value)| at == address && value.ty().holds_references())
    };
    variable_type(origin(address)).is_some_and(Type::is_reference)
        || accesses(address).iter().any(is_of_reference)
}

/// The target of a call that has the shape of `memcpy`, in a module that takes its address.
fn indirect_copy(body: &Body, call: Value) -> Option<Value> {
    let is_pointer = |value: Value| value.ty().kind() == TypeKind::Pointer;
    let is_indirect = call.is_call() && !call.callee().is_constant() && call.assembly().is_none();
    let [to, from, bytes] = is_indirect.then(|| call.arguments())?[..] else { return None };
    let has_shape = is_pointer(to) && is_pointer(from) && bytes.ty() == Type::word();
    (has_shape && body.subject.calls.may_copy_indirectly).then_some(to)
}

/// An object is young until the first safepoint after its allocation.
fn is_new_object(body: &Body, object: Value, write: Value) -> bool {
    let is_made = |value: Value| calls::is_allocation(value) || value.is(Opcode::IntToPtr);
    (is_made(object) || (object.is(Opcode::Phi) && object.operands().all(is_made)))
        && body.crossings.between(object, &[write]).is_none()
}

/// A barrier needs the slot's address, as a number or as an argument of a call that cannot collect.
fn is_given_to_barrier(body: &Body, object: Value) -> bool {
    let is_barrier = |call: Value| {
        calls::target(call).is_some_and(|callee| !callee.is_intrinsic())
            && !body.is_safepoint(call)
            && writes::copies(call).is_none()
    };
    let takes_address = |user: Value| match user.opcode() {
        Opcode::PtrToInt | Opcode::PtrToAddr => true,
        Opcode::AddrSpaceCast => is_given_to_barrier(body, user),
        _ => is_barrier(user),
    };
    derivations(object).into_iter().flat_map(Value::users).any(takes_address)
}
