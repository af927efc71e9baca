//! Plain pointers into the heap that a function returns when nothing holds their objects still.

use rustc_hash::FxHashSet;

use super::{Body, Report, Rule, named};
use crate::analysis::callee::LEAF;
use crate::analysis::liveness::Crossings;
use crate::analysis::pointers::origin;
use crate::llvm::{Opcode, Type, Value};

static ENDED_PIN: Rule = Rule::error(
    "ended-pin",
    "the caller's pointer is no root, so it keeps the old address when the object moves",
    "return the reference itself, or leave the object pinned for the caller to unpin",
);

pub fn check(body: &Body, report: &mut Report) {
    // A leaf that hides a cast from the optimiser is judged once it is inlined.
    let pins = body.calls().any(|call| call.callee_name() == "rootle_pin");
    let may_cast = pins || body.function.has_flag(LEAF);
    for &pointer in body.instructions.iter().filter(|it| it.ty() == Type::pointer()) {
        let is_pin = pointer.callee_name() == "rootle_pin";
        let is_cast = pointer.is(Opcode::AddrSpaceCast)
            && !may_cast
            && !origin(pointer.operand(0)).is_constant();
        let Some(exit) = (is_pin || is_cast).then(|| exit_of(pointer)).flatten() else { continue };
        let unpins = |call: Value| {
            call.callee_name() == "rootle_unpin" && call.operand(0) == pointer.operand(0)
        };
        let what = if is_cast {
            "is cast from a reference and returned"
        } else if Crossings::new(body.cfg, unpins).between(pointer, &[exit]).is_some() {
            "is returned after rootle_unpin"
        } else {
            continue;
        };
        report.add(&ENDED_PIN, || {
            body.subject.finding(
                pointer,
                format!("{} {what}", named("plain pointer", pointer)),
                &[pointer, exit],
            )
        });
    }
}

/// A `ret` that can return `pointer`, or one computed from it.
fn exit_of(pointer: Value) -> Option<Value> {
    let (mut pending, mut seen) = (pointer.users(), FxHashSet::default());
    while let Some(user) = pending.pop() {
        match user.opcode() {
            Opcode::Return => return Some(user),
            Opcode::Gep | Opcode::Phi | Opcode::Select | Opcode::InsertValue
                if seen.insert(user) =>
            {
                pending.extend(user.users())
            }
            _ => {}
        }
    }
    None
}
