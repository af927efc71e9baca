//! Leaves `llvm.ptrmask` only where it clears tags, so that its result moves with the object.

use anyhow::Result;

use crate::analysis::addresses::TAG_BITS;
use crate::job::Job;
use crate::llvm::{Builder, Module, Opcode, Type, Value};
use crate::{markers, strategy};

pub fn expand(job: &Job) -> Result<()> {
    for call in job.module.calls_of("llvm.ptrmask") {
        if !call.ty().scalar().is_reference() || !strategy::uses_statepoints(call.function()) {
            continue;
        }
        let mask = call.operand(1);
        if all_lanes(mask, |bits| bits & !TAG_BITS == 0) {
            let builder = Builder::before(call);
            let tags = builder.binary(Opcode::And, builder.address(call.operand(0)), mask);
            call.replace_with(builder.cast(Opcode::IntToPtr, tags, call.ty()));
        } else if !all_lanes(mask, |bits| bits | TAG_BITS == -1) {
            mask_pinned(job.module, call);
        }
    }
    Ok(())
}

/// The result depends on where the object lies, and may point anywhere, so neither may move.
fn mask_pinned(module: &Module, call: Value) {
    let (builder, mask) = (Builder::before(call), call.operand(1));
    let plain = call.ty().with_element(Type::pointer());
    let pointer = builder.cast(Opcode::AddrSpaceCast, call.operand(0), plain);
    let masked =
        builder.call(module.intrinsic("llvm.ptrmask", &[plain, mask.ty()]), &[pointer, mask]);
    builder.store(masked, markers::new_pin_slot(module, call.function(), plain)).set_volatile();
    // It may point at no object, so it is a reference only for as long as it must be.
    call.replace_in(call.users(), |place| {
        Builder::before(place).cast(Opcode::AddrSpaceCast, masked, call.ty())
    });
    call.erase();
}

fn all_lanes(mask: Value, test: impl Fn(i64) -> bool) -> bool {
    match mask.ty() {
        ty if !mask.is_constant() || ty.is_scalable() => false,
        ty if ty.is_vector() => (0..ty.length() as usize)
            .all(|lane| mask.member(lane).and_then(Value::integer).is_some_and(&test)),
        _ => mask.integer().is_some_and(test),
    }
}
