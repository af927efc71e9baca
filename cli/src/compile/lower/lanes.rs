//! Keeps the reload of a relocated reference from becoming a load into a vector's lane. For AArch64,
//! LLVM 19 gives that instruction a stack slot, which it cannot encode, and crashes.

use crate::llvm::{Builder, Opcode, Value};

pub fn separate_reloads(function: Value) {
    for insert in function.blocks().into_iter().flat_map(|block| block.instructions()) {
        if insert.is(Opcode::InsertElement) && is_reloaded(insert.operand(1)) {
            insert.set_operand(1, Builder::before(insert).freeze(insert.operand(1)));
        }
    }
}

/// Whether the code generator may see `value` as the very word that a statepoint spilled.
fn is_reloaded(value: Value) -> bool {
    match value.opcode() {
        Opcode::Call => value.callee_name().starts_with("llvm.experimental.gc.relocate"),
        Opcode::PtrToInt | Opcode::AddrSpaceCast | Opcode::BitCast | Opcode::ExtractElement => {
            is_reloaded(value.operand(0))
        }
        _ => false,
    }
}
