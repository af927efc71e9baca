//! Helps the rewrite to find each pointer's base, and to report no more roots than it must.

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::job::Job;
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::options::Lowering;
use crate::{markers, strategy};

/// The rewrite takes the result of `llvm.ptrmask` for an object. But LLVM may mask an immediate
/// ahead of the test of its tag, so the result must only follow the value that it came from.
pub fn derive_masked_pointers(job: &Job) -> Result<()> {
    for call in job.module.calls_of("llvm.ptrmask") {
        if call.ty().scalar().is_reference() && strategy::uses_statepoints(call.function()) {
            let (builder, pointer, mask) =
                (Builder::before(call), call.operand(0), call.operand(1));
            let address = builder.cast(Opcode::PtrToInt, pointer, mask.ty());
            call.replace_with(builder.offset(
                pointer,
                builder.binary(Opcode::Sub, builder.binary(Opcode::And, address, mask), address),
            ));
        }
    }
    Ok(())
}

pub fn mark(job: &Job) -> Result<()> {
    let rewritten = strategy::lowered_by(job.module, |lowering| lowering == Lowering::Statepoints);
    rewritten.into_iter().for_each(|function| mark_in(job.module, function));
    Ok(())
}

/// The rewrite gives every constant the base null, and so doubles each phi that may be an
/// immediate or a static object. This marks those that are their own bases.
fn mark_in(module: &Module, function: Value) {
    for cast in function.instructions() {
        // The rewrite cannot follow these, but takes any call's result for a base.
        let is_opaque = cast.is(Opcode::AddrSpaceCast)
            || (cast.is(Opcode::IntToPtr) && !cast.ty().is_reference());
        if is_opaque && cast.ty().scalar().is_reference() {
            cast.replace_with(markers::cast(
                module,
                &Builder::before(cast),
                cast.operand(0),
                cast.ty(),
            ));
        }
    }
    for value in function.instructions().into_iter().filter(|&value| has_unknown_base(value)) {
        let users = value.users();
        let base = markers::cast(module, &Builder::after(value), value, value.ty());
        users.into_iter().for_each(|user| user.replace_operand(value, base));
    }
    let is_merge = |value: Value| {
        matches!(value.opcode(), Opcode::Phi | Opcode::Select) && value.ty().is_reference()
    };
    let may_be_derived = |value: Value| {
        matches!(
            value.opcode(),
            Opcode::Gep | Opcode::Freeze | Opcode::BitCast | Opcode::ExtractElement
        ) && value.ty().is_reference()
    };
    let instructions = function.instructions();
    let mut pending: Vec<_> =
        instructions.iter().copied().filter(|&value| may_be_derived(value)).collect();
    let mut derived = FxHashSet::default();
    while let Some(value) = pending.pop() {
        pending.extend(
            value.users().into_iter().filter(|&user| is_merge(user) && derived.insert(user)),
        );
    }
    for merge in
        instructions.into_iter().filter(|&value| is_merge(value) && !derived.contains(&value))
    {
        merge.mark("is_base_value");
    }
}

/// Whether the rewrite would crash on this reference, which is its own base.
fn has_unknown_base(value: Value) -> bool {
    value.ty().scalar().is_reference()
        && match value.opcode() {
            Opcode::ExtractValue => !value.ty().is_reference(),
            Opcode::VaArg | Opcode::AtomicRmw => true,
            _ => false,
        }
}
