//! Keeps the reload of a relocated reference a plain load. LLVM 19 would fold it into instructions
//! that cannot address a statepoint's slot, and crash.

use crate::llvm::{Builder, Opcode, TypeKind, Value};

/// The references in the narrowest vector register.
const LANES_IN_REGISTER: u64 = 2;

pub fn separate(function: Value) {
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
