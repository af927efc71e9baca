//! The stores of numbers that may put an address in an ambiguous word of an object.

use super::addresses::is_number;
use super::pointers::{origin, variable_type};
use super::runs::WORD;
use crate::llvm::{Opcode, TypeKind, Value, ValueKind};

/// The attribute of each function whose stores must allow for such words.
pub const AWARE: &str = "rootle-ambiguous-words";

/// Whether `instruction` writes a number that could be an address, to what could be an object.
pub fn may_store_address(instruction: Value) -> bool {
    let Some((address, value)) = instruction.memory_access() else { return false };
    !instruction.is(Opcode::Load)
        && variable_type(origin(address)).is_none()
        && may_be_address(value)
}

fn may_be_address(value: Value) -> bool {
    let (layout, ty) = (|| value.function().layout(), value.ty());
    let is_copied = || {
        use Opcode::*;
        let opcodes =
            [Load, Call, Invoke, Phi, Select, Freeze, BitCast, ExtractValue, ExtractElement];
        value.kind() == ValueKind::Argument || opcodes.contains(&value.opcode())
    };
    !value.is_constant()
        && !is_number(value)
        && ty.contains(&|part| match part.kind() {
            TypeKind::Integer => layout().store_size(part) >= WORD,
            TypeKind::Float => layout().store_size(part) >= WORD && is_copied(),
            _ => false,
        })
}

/// The integers that `instruction` stores through a reference, if its function is aware.
pub fn stored_integers(instruction: Value) -> Vec<Value> {
    let is_to_object = |(address, _): &(Value, Value)| address.ty().is_reference();
    let Some((_, mut value)) = instruction.memory_access().filter(is_to_object) else {
        return Vec::new();
    };
    if !instruction.function().has_flag(AWARE) || !may_store_address(instruction) {
        return Vec::new();
    }
    let mut integers = Vec::new();
    while value.is(Opcode::InsertElement) {
        integers.push(value.operand(1));
        value = value.operand(0);
    }
    integers.push(value);
    integers
}
