//! Tells the runtime of each pointer just past a bare object that is kept without its base.
//!
//! Such a pointer is also the address of the next object. Within a function it follows its base,
//! but once it is passed, returned or stored, the collector has only the address to go by.

use anyhow::Result;
use rootle_contract::WORD;
use rootle_contract::bare::{MAX_WORDS, NOTE_END_SYMBOL};

use crate::analysis::callee::is_calling_intrinsic;
use crate::analysis::cfg::Cfg;
use crate::analysis::pointers::{origin, origin_and_offset};
use crate::derivation::{build_bases, derived_pointers, passes_references};
use crate::job::Job;
use crate::llvm::{Builder, Module, Opcode, Type, TypeKind, Value};
use crate::{markers, support};

const NEAR: std::ops::RangeInclusive<i64> = 1..=(MAX_WORDS * WORD) as i64;

pub fn note(job: &Job) -> Result<()> {
    let module = job.module;
    for function in module.definitions().into_iter().filter(|function| function.gc().is_some()) {
        let instructions = Cfg::new(function).instructions();
        let derived = derived_pointers(&instructions);
        let mut kept = Vec::new();
        for &user in &instructions {
            let is_suspect = |&it: &Value| derived.contains(&it) && keeps(user, it) && may_end(it);
            kept.extend(user.operands().filter(is_suspect).map(|pointer| (user, pointer)));
            if let Some((pointer, base)) = cast_arithmetic(user) {
                test(module, &Builder::before(user), pointer, base);
            }
        }
        let pointers: Vec<_> = kept.iter().map(|&(_, pointer)| pointer).collect();
        let bases = build_bases(&instructions, &derived, &pointers);
        for (user, pointer) in kept {
            test(module, &Builder::before(user), pointer, bases[&pointer]);
        }
    }
    Ok(())
}

/// Whether `user` may keep `pointer` where its base is not known.
fn keeps(user: Value, pointer: Value) -> bool {
    match user.opcode() {
        Opcode::Gep | Opcode::ICmp | Opcode::Load => false,
        Opcode::Store => user.operand(0) == pointer,
        Opcode::AtomicRmw | Opcode::CmpXchg => user.operands().skip(1).any(|it| it == pointer),
        // Some intrinsics store their first argument, and others return it.
        _ if user.is_call() && user.callee().is_intrinsic() && !is_calling_intrinsic(user) => {
            let is_stored = pointer.ty().is_vector() && user.operand(0) == pointer;
            user.ty().holds_references() || is_stored && user.ty() == Type::void()
        }
        // A cast to a plain pointer pins the base.
        _ if is_cast(user) => user.ty().scalar().kind() != TypeKind::Pointer,
        _ => !passes_references(user) && !markers::is_copy(user),
    }
}

/// False if `pointer` is at a known distance from its base, at which no bare object ends.
fn may_end(pointer: Value) -> bool {
    let (base, Some(offset)) = origin_and_offset(pointer, pointer.function().layout()) else {
        return true;
    };
    let size = (base.callee_name() == "rootle_alloc").then(|| base.operand(0).integer()).flatten();
    let is_inside = size.is_some_and(|size| offset < size);
    passes_references(base) || NEAR.contains(&offset) && !is_inside
}

fn is_cast(value: Value) -> bool {
    markers::is_cast(value)
        || matches!(value.opcode(), Opcode::AddrSpaceCast | Opcode::IntToPtr | Opcode::PtrToInt)
}

/// If `cast` makes a reference of a sum, the sum and what was added to.
fn cast_arithmetic(cast: Value) -> Option<(Value, Value)> {
    let sum = (cast.ty().is_reference() && is_cast(cast)).then(|| cast.operand(0))?;
    match sum.opcode() {
        Opcode::Gep => Some((sum, origin(sum))),
        Opcode::Add if sum.ty() == Type::word() => Some((sum, sum.operand(0))),
        _ => None,
    }
}

fn test(module: &Module, builder: &Builder, pointer: Value, base: Value) {
    let ty = pointer.ty();
    if ty.is_scalable() {
        support::call_leaf(module, builder, NOTE_END_SYMBOL, Type::void(), &[Value::word(0)]);
    } else if ty.is_vector() {
        for lane in 0..ty.length() {
            test(module, builder, builder.lane(pointer, lane), builder.lane(base, lane));
        }
    } else {
        // A branch on poison would be undefined, where passing it is not.
        let words = [pointer, base].map(|it| {
            builder.freeze(if it.ty() == Type::word() { it } else { builder.address(it) })
        });
        support::call_leaf(module, builder, "rootle.note_if_end", Type::void(), &words);
    }
}
