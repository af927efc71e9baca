//! Keeps casts between references and integers or plain pointers where the frontend put them.
//!
//! LLVM takes such casts for pure, and moves them across safepoints. Those whose result does not
//! depend on where the object lies stay visible to it; the rest become markers.

use anyhow::Result;

use crate::analysis::addresses::{
    TAG_BITS, cast_from, cast_to_reference, is_number, reads_only_tags,
};
use crate::analysis::callee::Callee;
use crate::analysis::cfg::Cfg;
use crate::job::Job;
use crate::llvm::{Builder, Module, Opcode, Type, Value};
use crate::{markers, strategy};

/// The most instructions in a function that only tags or untags, as a frontend writes it.
const HELPER_SIZE: usize = 40;
/// Helpers may be built on one another to this depth.
const HELPER_DEPTH: usize = 3;

pub fn inline_helpers(job: &Job) -> Result<()> {
    for _ in 0..HELPER_DEPTH {
        if !mark_helpers(job.module) {
            break;
        }
        job.run_llvm("always-inline")?;
    }
    Ok(())
}

/// Asks for small functions that take or return an address as an integer to be inlined, so that
/// its whole path lies in one function. Returns whether there were any.
fn mark_helpers(module: &Module) -> bool {
    let is_helper = |function: &Value| {
        let passes_integers = function.value_type().result() == Type::word()
            || function.parameters().iter().any(|parameter| parameter.ty() == Type::word());
        if !passes_integers
            || function.has_flag("optnone")
            || !function.is_exact_definition()
            || !function.callers().iter().any(|call| call.signature() == function.value_type())
        {
            return false;
        }
        let body = function.instructions();
        body.len() <= HELPER_SIZE
            && body.iter().any(|&value| cast_from(value).or(cast_to_reference(value)).is_some())
            && body.iter().all(|&value| !value.is_call() || Callee::of(value) == Callee::Leaf)
    };
    let helpers: Vec<_> =
        strategy::statepoint_functions(module).into_iter().filter(is_helper).collect();
    for target in helpers.iter().flat_map(|helper| helper.callers().into_iter().chain([*helper])) {
        target.always_inline();
    }
    !helpers.is_empty()
}

pub fn fix_in_place(job: &Job) -> Result<()> {
    strategy::statepoint_functions(job.module).into_iter().for_each(|it| fix_casts(job.module, it));
    Ok(())
}

fn fix_casts(module: &Module, function: Value) {
    for instruction in Cfg::new(function).instructions() {
        if instruction.is(Opcode::Sub) {
            cast_operands_again(instruction);
        } else if let Some(integer) =
            cast_to_reference(instruction).filter(|_| instruction.is(Opcode::IntToPtr))
            && let Some(reference) = as_reference(module, &Builder::before(instruction), integer, 0)
        {
            instruction.replace_with(reference);
        }
    }
    let is_dead = |value: Value| {
        !value.is_used()
            && matches!(
                value.opcode(),
                Opcode::Add | Opcode::Sub | Opcode::And | Opcode::PtrToInt | Opcode::AddrSpaceCast
            )
    };
    let mut fixed = Vec::new();
    for instruction in Cfg::new(function).instructions().into_iter().rev() {
        if is_dead(instruction) {
            instruction.erase();
        } else if depends_on_position(instruction) {
            fixed.push(instruction);
        }
    }
    for cast in fixed {
        let marker = markers::cast(module, &Builder::before(cast), cast.operand(0), cast.ty());
        let is_to_integer = !cast.is(Opcode::IntToPtr) && !cast.is(Opcode::AddrSpaceCast);
        if is_to_integer {
            cast.users()
                .into_iter()
                .filter(|&user| !reads_only_tags(user))
                .for_each(|user| user.replace_operand(cast, marker));
        } else {
            cast.replace_with(marker);
        }
    }
}

/// Makes `p - q` read both addresses at once, where an earlier optimiser may have parted the casts.
fn cast_operands_again(difference: Value) {
    if let [Some(left), Some(right)] = [0, 1].map(|index| cast_from(difference.operand(index)))
        && left != right
    {
        let builder = Builder::before(difference);
        difference.set_operand(0, builder.address(left));
        difference.set_operand(1, builder.address(right));
    }
}

/// Redoes, on the reference itself, arithmetic that adds an offset to its address or clears tags.
fn as_reference(module: &Module, builder: &Builder, integer: Value, depth: u32) -> Option<Value> {
    const DEPTH_LIMIT: u32 = 8;
    if let Some(reference) = cast_from(integer) {
        return Some(reference);
    }
    if depth == DEPTH_LIMIT || !matches!(integer.opcode(), Opcode::Add | Opcode::Sub | Opcode::And)
    {
        return None;
    }
    let operand = integer.operand(1);
    let is_allowed = match integer.opcode() {
        Opcode::And => operand.integer().is_some_and(|mask| mask | TAG_BITS == -1),
        _ => is_number(operand),
    };
    let reference =
        is_allowed.then(|| as_reference(module, builder, integer.operand(0), depth + 1))??;
    Some(match integer.opcode() {
        Opcode::Add => builder.offset(reference, operand),
        Opcode::Sub => {
            builder.offset(reference, builder.binary(Opcode::Sub, Value::word(0), operand))
        }
        _ => builder.call(
            module.intrinsic("llvm.ptrmask", &[reference.ty(), operand.ty()]),
            &[reference, operand],
        ),
    })
}

fn depends_on_position(cast: Value) -> bool {
    let is_reference = |value: Value| value.ty().scalar().is_reference();
    match cast.opcode() {
        Opcode::PtrToInt | Opcode::PtrToAddr => {
            is_reference(cast.operand(0))
                && !cast.operand(0).is_constant()
                && !cast.users().into_iter().all(reads_only_tags)
        }
        Opcode::IntToPtr => is_reference(cast) && !is_number(cast.operand(0)),
        Opcode::AddrSpaceCast => is_reference(cast) || is_reference(cast.operand(0)),
        _ => false,
    }
}
