//! Which instructions pass the bits of an address on, and which leave only a number.

use super::addresses::{drops_address, unshifted};
use crate::llvm::{Opcode, Type, TypeKind, Value};

/// Intrinsics that compute a number. Any other may pass on the bits that it is given.
const ARITHMETIC: [&str; 13] = [
    "llvm.abs",
    "llvm.ctlz",
    "llvm.ctpop",
    "llvm.cttz",
    "llvm.sadd",
    "llvm.ssub",
    "llvm.smul",
    "llvm.uadd",
    "llvm.usub",
    "llvm.umul",
    "llvm.scmp",
    "llvm.ucmp",
    "llvm.vector.reduce.add",
];

/// What an instruction does to the bits of one of its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// Its result is a number, or does not depend on them.
    Ends,
    /// They stay in place, though tags may change.
    Whole,
    /// They are cut, moved or mixed, in a way that can be undone.
    Pieces,
}

/// What `user` does to the bits of `operand`. Memory and calls of functions are not its concern.
pub fn flow(user: Value, operand: Value) -> Flow {
    use Opcode::*;
    let only_if = |holds: bool, flow| if holds { flow } else { Flow::Ends };
    let is_first = || user.operand(0) == operand;
    let shifts_bytes = |shift: Value| shift.operand(1).integer().is_none_or(|bits| bits % 8 == 0);
    if user.ty().scalar().is_reference() || operand.ty().scalar().is_reference() {
        return Flow::Ends;
    }
    match user.opcode() {
        Phi | Select | Freeze | BitCast | AddrSpaceCast | IntToPtr | PtrToInt | PtrToAddr
        | InsertElement | ShuffleVector | ExtractValue | InsertValue => Flow::Whole,
        ExtractElement => only_if(is_first(), Flow::Pieces),
        Gep => only_if(is_first() || user.operand(0).is_zero(), Flow::Whole),
        Trunc | ZExt | SExt | Xor => Flow::Pieces,
        Or if user.operand(1).is_constant() => Flow::Whole,
        Or => Flow::Pieces,
        And => match user.operand(1).integer() {
            Some(_) if user.ty() == Type::word() && !drops_address(user.operand(1)) => Flow::Whole,
            Some(mask) => only_if(is_whole_bytes(mask), Flow::Pieces),
            None => Flow::Pieces,
        },
        Shl | LShr | AShr => {
            let is_undone = || unshifted(user).or(user.users().into_iter().find_map(unshifted));
            only_if(is_first() && (shifts_bytes(user) || is_undone().is_some()), Flow::Pieces)
        }
        Add | Sub if user.operand(1).is_constant() => {
            only_if(user.ty().scalar() == Type::word(), Flow::Whole)
        }
        Add => {
            let places_bytes =
                |it: Value| it.is(Shl) && it.operand(1).integer().is_some() && shifts_bytes(it);
            only_if(user.operands().any(places_bytes), Flow::Pieces)
        }
        Call if user.callee().is_intrinsic() && user.ty().is_sized() => {
            let name = user.callee_name();
            let computes = ARITHMETIC.iter().any(|prefix| name.starts_with(prefix))
                || (user.ty().scalar().kind() == TypeKind::Float
                    && !name.starts_with("llvm.vector."));
            only_if(!computes, Flow::Pieces)
        }
        _ => Flow::Ends,
    }
}

fn is_whole_bytes(mask: i64) -> bool {
    mask.to_le_bytes().iter().all(|byte| matches!(byte, 0 | 0xFF))
}
