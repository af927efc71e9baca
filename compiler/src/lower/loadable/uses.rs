//! Gives instructions another value in place of a global, however deep in a constant it lies.

use anyhow::{Result, bail};
use rustc_hash::FxHashSet;

use crate::llvm::{Builder, Opcode, TypeKind, Value, ValueKind};

/// Where a statepoint has the function that it calls.
const STATEPOINT_CALLEE: usize = 2;

/// `make` builds the value anew for each use. Direct calls stay as they are.
pub fn replace(global: Value, make: impl Fn(&Builder) -> Value) -> Result<()> {
    let (mut pending, mut holders) = (vec![global], FxHashSet::from_iter([global]));
    let mut uses = Vec::new();
    while let Some(constant) = pending.pop() {
        let (constants, instructions): (Vec<_>, Vec<_>) =
            constant.users().into_iter().partition(|user| user.is_constant());
        pending.extend(constants.into_iter().filter(|&it| is_compound(it) && holders.insert(it)));
        uses.push((constant, instructions));
    }
    let mut is_complete = true;
    for (constant, instructions) in uses {
        let mut build = |before| {
            let rebuilt = rebuild(&Builder::before(before), constant, global, &holders, &make);
            is_complete &= rebuilt.is_some();
            rebuilt.unwrap_or(constant)
        };
        let (calls, others): (Vec<_>, _) = instructions.into_iter().partition(|it| it.is_call());
        for call in calls {
            let is_callee = |index| {
                constant.kind() == ValueKind::Function
                    && (index == call.operand_count() - 1
                        || index == STATEPOINT_CALLEE && call.is_statepoint())
            };
            for index in 0..call.operand_count() {
                if call.operand(index) == constant && !is_callee(index) {
                    call.set_operand(index, build(call));
                }
            }
        }
        constant.replace_in(others, build);
    }
    if !is_complete {
        bail!("`{}` is used in a constant that the JIT cannot take apart", global.name());
    }
    Ok(())
}

/// Whether a constant is an expression, an aggregate or a vector.
fn is_compound(constant: Value) -> bool {
    constant.kind() == ValueKind::ConstantExpression || constant.ty().kind() != TypeKind::Pointer
}

/// `holders` are the constants that `global` lies in.
fn rebuild(
    builder: &Builder,
    constant: Value,
    global: Value,
    holders: &FxHashSet<Value>,
    make: &impl Fn(&Builder) -> Value,
) -> Option<Value> {
    use Opcode::*;
    if constant == global {
        return Some(builder.cast(AddrSpaceCast, make(builder), global.ty()));
    }
    if !holders.contains(&constant) {
        return Some(constant);
    }
    let parts = constant.operands().map(|part| rebuild(builder, part, global, holders, make));
    let (parts, ty) = (parts.collect::<Option<Vec<_>>>()?, constant.ty());
    Some(match constant.operation() {
        Gep => builder.index(constant.indexed_type(), parts[0], &parts[1..]),
        cast @ (Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast) => {
            builder.cast(cast, parts[0], ty)
        }
        binary @ (Add | Sub | Mul | Xor) => builder.binary(binary, parts[0], parts[1]),
        _ if constant.kind() == ValueKind::ConstantExpression => return None,
        _ if ty.is_vector() => builder.vector(ty, parts),
        _ => builder.aggregate(ty, parts),
    })
}
