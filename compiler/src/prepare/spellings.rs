//! Rewrites every other way to make a reference from bits as an `inttoptr` of a word.

use anyhow::Result;

use crate::analysis::addresses::Addresses;
use crate::analysis::cfg::Cfg;
use crate::analysis::pointers::origin;
use crate::job::Job;
use crate::llvm::{Builder, Module, Opcode, Type, Value, ValueKind};
use crate::{markers, strategy};

pub fn normalise(job: &Job) -> Result<()> {
    for function in strategy::statepoint_functions(job.module) {
        let instructions = Cfg::new(function).instructions();
        let addresses = Addresses::new(&instructions);
        let adds_address: Vec<_> = instructions
            .iter()
            .map(|it| it.is(Opcode::Gep) && it.operands().any(|index| addresses.contains(index)))
            .collect();
        for (instruction, adds_address) in instructions.into_iter().zip(adds_address) {
            if let Some(new) = respelt(job.module, instruction, adds_address) {
                instruction.replace_with(new);
            }
        }
    }
    Ok(())
}

fn respelt(module: &Module, instruction: Value, adds_address: bool) -> Option<Value> {
    let (ty, source) = (instruction.ty(), instruction.operands().next()?);
    let (makes, takes) = (ty.scalar().is_reference(), source.ty().scalar().is_reference());
    if !makes && !takes {
        return None;
    }
    let (builder, words) = (Builder::before(instruction), ty.with_element(Type::word()));
    let bits = match instruction.opcode() {
        Opcode::Gep if adds_address || is_from_number(instruction) => sum(&builder, instruction),
        Opcode::IntToPtr if source.ty() != words => builder.resize(source, words),
        Opcode::PtrToInt if ty.scalar().bits() > Some(32) && ty != words => {
            return Some(builder.resize(builder.address(source), ty));
        }
        // Only a byte type can be on the other side.
        Opcode::BitCast if !takes => builder.cast(Opcode::BitCast, source, words),
        Opcode::BitCast if !makes => {
            let bits = markers::disguise(module, &builder, source);
            return Some(builder.cast(Opcode::BitCast, bits, ty));
        }
        _ => return None,
    };
    Some(builder.cast(Opcode::IntToPtr, bits, ty))
}

/// Whether a `getelementptr` starts from null or another number, so that its offset is the address.
fn is_from_number(gep: Value) -> bool {
    let base = gep.operand(0);
    base.is_constant()
        && !base.is_undefined()
        && origin(base).kind() != ValueKind::GlobalVariable
        && origin(base).operation() != Opcode::AddrSpaceCast
        && !gep.operands().all(Value::is_constant)
}

/// The address that a `getelementptr` computes.
fn sum(builder: &Builder, gep: Value) -> Value {
    let (base, indices): (_, Vec<_>) = (gep.operand(0), gep.operands().skip(1).collect());
    let words = gep.ty().with_element(Type::word());
    let offset = match indices[..] {
        [bytes] if bytes.ty() == words && gep.indexed_type() == Type::int(8) => bytes,
        _ => {
            let null = base.ty().with_element(Type::pointer()).zero();
            builder.address(builder.index(gep.indexed_type(), null, &indices))
        }
    };
    if base.is_zero() {
        return offset;
    }
    builder.binary(Opcode::Add, offset, builder.splat(builder.address(base), words))
}
