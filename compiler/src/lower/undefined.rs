//! Makes undefined references null.
//!
//! LLVM leaves `undef` as whatever its register held, often an address from before a collection.
//! A variable or member that is never set can then be reported as a root, here or in a caller.

use anyhow::Result;

use crate::job::Job;
use crate::llvm::{Builder, Opcode, TypeKind, Value};
use crate::strategy;

pub fn make_null(job: &Job) -> Result<()> {
    strategy::statepoint_functions(job.module).into_iter().for_each(make_null_in);
    // LLVM 23 takes a vector of null pointers for bytes that are not zero, and will not put it in `.bss`.
    for global in job.module.globals().into_iter().filter(|global| global.value_type().is_vector())
    {
        if global.initializer().is_some_and(Value::is_zero) && !global.is_read_only() {
            global.set_initializer(global.value_type().poison());
        }
    }
    Ok(())
}

fn make_null_in(function: Value) {
    for instruction in function.instructions() {
        for (index, operand) in instruction.operands().enumerate() {
            if operand.is_constant() && operand.ty().holds_references() {
                instruction.set_operand(index, defined(instruction, operand));
            }
        }
        if instruction.is(Opcode::ShuffleVector) && instruction.ty().holds_references() {
            fill_lanes(instruction);
        }
    }
}

/// A lane that the mask leaves undefined repeats the first.
fn fill_lanes(shuffle: Value) {
    let mask = shuffle.shuffle_mask();
    if mask.contains(&None) {
        let mask: Vec<_> = mask.into_iter().map(Option::unwrap_or_default).collect();
        let (first, second) = (shuffle.operand(0), shuffle.operand(1));
        shuffle.replace_with(Builder::before(shuffle).shuffle(first, second, &mask));
    }
}

/// Constants are folded, so this makes no instruction before `user`.
fn defined(user: Value, constant: Value) -> Value {
    let ty = constant.ty();
    if constant.is_zero() || !ty.holds_references() {
        return constant;
    }
    if constant.is_undefined() {
        return ty.zero();
    }
    if ty.is_reference() {
        return constant;
    }
    let members = (0..).map_while(|index| constant.member(index));
    let members: Vec<_> = members.map(|member| defined(user, member)).collect();
    match ty.kind() {
        _ if members.is_empty() => constant,
        TypeKind::Vector => Value::vector(&members),
        _ => Builder::before(user).aggregate(ty, members),
    }
}
