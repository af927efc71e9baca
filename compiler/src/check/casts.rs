//! Addresses of objects that cross a safepoint as integers or as plain pointers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::missed_safepoints::CALLING_BACK;
use super::{Body, Report, Rule, allocation, calls, named, uses_statepoints};
use crate::analysis::addresses::{Addresses, cast_from, is_number};
use crate::analysis::pointers::{accesses, origin};
use crate::llvm::{Opcode, Type, Value};

static STALE_INTEGER: Rule = Rule::error(
    "stale-integer",
    "an integer is never a root, so it keeps the old address when the object moves; -O2 itself moves `ptrtoint` and `inttoptr` across calls",
    "keep the reference across the safepoint and cast it afterwards; keep casts in \"gc-leaf-function\" calls that are inlined after the rewrite",
);

static UNPINNED_CAST: Rule = Rule::error(
    "unpinned-cast",
    "a pointer in address space 0 is no root, so it keeps the old address when the object moves",
    "get the pointer from rootle_pin, or compile with `rootle cc`, which pins casts",
);

pub fn check(body: &Body, report: &mut Report) {
    let holds_objects_still = |call| {
        matches!(calls::target_name(call).as_str(), "rootle_pin" | "rootle_no_collection_begin")
    };
    if !body.calls().any(holds_objects_still) {
        let mut reported = FxHashSet::default();
        check_integers(body, &mut reported, report);
        check_other_spellings(body, &mut reported, report);
        check_pointers(body, report);
    }
}

/// Whether `value` is cast from a reference that is no tagged immediate.
pub fn is_object_address(value: Value) -> bool {
    let is_object = |reference: Value| {
        reference.is(Opcode::Gep)
            || calls::is_allocation(reference)
            || !accesses(reference).is_empty()
    };
    cast_from(value).is_some_and(is_object)
}

fn check_integers(body: &Body, reported: &mut FxHashSet<Value>, report: &mut Report) {
    let is_word = |value: &Value| value.ty() == Type::word();
    let words = || body.instructions.iter().copied().filter(is_word);
    // clang's atomic operations on references are on integers.
    let is_atomic_read = |value: &Value| {
        value
            .memory_access()
            .is_some_and(|(address, _)| value.is_atomic() && address.ty().is_reference())
    };
    let sources = words().filter(|it| allocation::is_cursor(*it) || is_atomic_read(it));
    let addresses = Addresses::with_sources(&body.instructions, sources.collect());
    let is_source = |value: Value| {
        addresses.contains(value)
            && addresses.inputs(value).iter().all(|&it| !addresses.contains(it))
    };
    for source in words().filter(|&value| is_source(value)) {
        let is_certain = is_object_address(source) || allocation::is_cursor(source);
        let follows = |from: Value, user: Value| {
            // An inline barrier shifts the address to index a table.
            let is_scaled = is_certain
                && user.is(Opcode::LShr)
                && user.operand(1).integer().is_some_and(|it| it < 32);
            is_scaled
                || (addresses.inputs(user).contains(&from)
                    && (addresses.contains(user) || !addresses.contains(from)))
        };
        let harms = |from: Value, user: Value| match user.opcode() {
            Opcode::IntToPtr => {
                !is_number(from) && (is_certain || from == source || !accesses(user).is_empty())
            }
            Opcode::Gep => is_certain && !accesses(user).is_empty(),
            Opcode::Sub => {
                is_certain
                    && user.operands().any(|it| {
                        it != from && addresses.contains(it) && !crosses_too(body, it, user)
                    })
            }
            Opcode::CmpXchg | Opcode::AtomicRmw => {
                is_certain || (from == source && cast_from(source).is_some())
            }
            Opcode::Store => is_certain && user.operand(1).ty().is_reference() && user.is_atomic(),
            _ => false,
        };
        if let Some((safepoint, user)) = stale_use(body, source, follows, harms)
            && reported.insert(user)
        {
            report
                .add(&STALE_INTEGER, || body.crossing("integer address", source, safepoint, user));
        }
    }
}

/// Round trips through vectors, wider integers, bytes, plain pointers and `getelementptr` from null.
fn check_other_spellings(body: &Body, reported: &mut FxHashSet<Value>, report: &mut Report) {
    use Opcode::*;
    let is_reference = |value: Value| value.ty().scalar().is_reference();
    let is_source = |value: &Value| {
        matches!(value.opcode(), PtrToInt | PtrToAddr | BitCast)
            && is_reference(value.operand(0))
            && !is_reference(*value)
            && !value.operand(0).is_constant()
    };
    let keeps_bits = |user: Value| match user.opcode() {
        Trunc => user.ty().scalar().bits() >= Some(64),
        opcode => matches!(
            opcode,
            ZExt | BitCast | IntToPtr | InsertElement | ExtractElement | ShuffleVector | Freeze
        ),
    };
    let makes_reference = |user: Value| {
        is_reference(user)
            && (matches!(user.opcode(), IntToPtr | BitCast | AddrSpaceCast)
                || (user.is(Gep) && user.operand(0).is_constant()))
    };
    for source in body.instructions.iter().copied().filter(is_source) {
        // Arithmetic on what may be a tagged immediate gives another.
        let is_certain = is_object_address(source);
        let follows = |_, user: Value| {
            let adds_tag =
                matches!(user.opcode(), Add | Sub | Or | Xor) && user.operand(1).is_constant();
            !is_reference(user)
                && (keeps_bits(user)
                    || (is_certain && (adds_tag || matches!(user.opcode(), Phi | Select))))
        };
        if let Some((safepoint, user)) =
            stale_use(body, source, follows, |_, user| makes_reference(user))
            && reported.insert(user)
        {
            report
                .add(&STALE_INTEGER, || body.crossing("integer address", source, safepoint, user));
        }
    }
}

/// Two addresses from before the same safepoint still have the right difference.
fn crosses_too(body: &Body, other: Value, user: Value) -> bool {
    body.crossings.between(other, &[user]).is_some()
}

fn check_pointers(body: &Body, report: &mut Report) {
    let is_cast = |value: &Value| {
        value.is(Opcode::AddrSpaceCast)
            && value.operand(0).ty().is_reference()
            && !origin(value.operand(0)).is_constant()
    };
    let follows = |_, user: Value| {
        matches!(user.opcode(), Opcode::Gep | Opcode::Phi | Opcode::Select | Opcode::BitCast)
    };
    // Foreign frames pin what they point into, but one that sorts may keep only a pointer past the end.
    let may_move_argument = |call: Value| {
        let is_managed = calls::target(call)
            .is_some_and(|it| uses_statepoints(it) && body.subject.calls.collects(it));
        is_managed || CALLING_BACK.contains(&calls::target_name(call).as_str())
    };
    for cast in body.instructions.iter().copied().filter(is_cast) {
        if let Some((safepoint, user)) =
            stale_use(body, cast, follows, |from, user| !follows(from, user))
        {
            report.add(&UNPINNED_CAST, || body.crossing("plain pointer", cast, safepoint, user));
        } else if let Some(call) = cast.users().into_iter().find(|&user| may_move_argument(user)) {
            report.add(&UNPINNED_CAST, || {
                let what = format!(
                    "{} is cast from a reference and used during {}",
                    named("plain pointer", cast),
                    calls::describe(call)
                );
                body.subject.finding(call, what, &[cast, call])
            });
        }
    }
}

/// Follows `source` through its users, to one that it `harms` once it has crossed a safepoint.
/// Returns the safepoint and that user.
fn stale_use(
    body: &Body,
    source: Value,
    follows: impl Fn(Value, Value) -> bool,
    harms: impl Fn(Value, Value) -> bool,
) -> Option<(Value, Value)> {
    let mut is_stale = FxHashMap::default();
    let mut pending = vec![(source, None)];
    while let Some((value, crossed)) = pending.pop() {
        for user in value.users() {
            let crossed: Option<Value> = crossed.or_else(|| body.crossings.between(value, &[user]));
            if let Some(safepoint) = crossed.filter(|_| harms(value, user)) {
                return Some((safepoint, user));
            }
            // Each user is visited at most twice: fresh, and stale.
            if follows(value, user)
                && is_stale.get(&user).is_none_or(|&was: &bool| !was && crossed.is_some())
            {
                is_stale.insert(user, crossed.is_some());
                pending.push((user, crossed));
            }
        }
    }
    None
}
