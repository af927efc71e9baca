//! Keeps the code generator from folding values that it gets wrong beside a statepoint.

use anyhow::Result;

use crate::job::Job;
use crate::llvm::{Builder, Opcode, TypeKind, Value, ValueKind};
use crate::{markers, strategy};

/// The references in the narrowest vector register.
const LANES_IN_REGISTER: u64 = 2;

/// A statepoint calls the first result of whatever made its callee, such as the first member of a
/// pair. So a callee that may be another result passes through assembly that has only one.
pub fn separate_callees(job: &Job) -> Result<()> {
    const STATEPOINT_CALLEE: usize = 2;
    for call in job.module.definitions().into_iter().flat_map(Value::calls) {
        let index = if call.is_statepoint() {
            STATEPOINT_CALLEE
        } else if call.has_bundle("deopt") {
            call.operand_count() - 1
        } else {
            continue;
        };
        let callee = call.operand(index);
        if callee.kind() == ValueKind::Instruction
            && !callee.is(Opcode::Load)
            && !callee.is(Opcode::Phi)
        {
            call.set_operand(index, markers::opaque(&Builder::before(call), callee, callee.ty()));
        }
    }
    Ok(())
}

/// Keeps the reload of a relocated reference a plain load. LLVM 19 would fold it into instructions
/// that cannot address a statepoint's slot, and crash.
pub fn separate(job: &Job) -> Result<()> {
    strategy::statepoint_functions(job.module).into_iter().for_each(separate_in);
    Ok(())
}

fn separate_in(function: Value) {
    for instruction in function.instructions() {
        let ty = instruction.ty();
        if instruction.is(Opcode::InsertElement) && is_reloaded(instruction.operand(1)) {
            // On AArch64, a load into one lane.
            instruction.set_operand(1, Builder::before(instruction).freeze(instruction.operand(1)));
        } else if is_relocation(instruction)
            && ty.kind() == TypeKind::Vector
            && ty.length() > LANES_IN_REGISTER
        {
            // On x86-64, the sum that finds the second half.
            let users = instruction.users();
            let frozen = Builder::after(instruction).freeze(instruction);
            users.into_iter().for_each(|user| user.replace_operand(instruction, frozen));
        }
    }
}

fn is_relocation(value: Value) -> bool {
    value.is(Opcode::Call) && value.callee_name().starts_with("llvm.experimental.gc.relocate")
}

/// Whether the code generator may see `value` as the very word that a statepoint spilled.
fn is_reloaded(value: Value) -> bool {
    match value.opcode() {
        Opcode::PtrToInt | Opcode::AddrSpaceCast | Opcode::BitCast | Opcode::ExtractElement => {
            is_reloaded(value.operand(0))
        }
        _ => is_relocation(value),
    }
}
