//! Recognises the loops that may copy references a piece at a time.

use rustc_hash::FxHashSet;

use super::cfg::Cfg;
use super::pointers::origin;
use super::provenance::{Bits, Provenance};
use super::runs::WORD;
use crate::llvm::{Block, Opcode, Value};

/// How many operations may lie between a counter and the address that it steps.
const DEPTH_LIMIT: u32 = 8;

/// Whether this is an innermost loop that steps through memory, storing copied parts of words, and
/// that cannot be waiting for another thread.
pub fn copies_in_pieces(
    cfg: &Cfg,
    header: usize,
    body: &FxHashSet<usize>,
    provenance: &Provenance,
) -> bool {
    let is_innermost = body.iter().all(|&block| block == header || cfg.latches(block).is_empty());
    let has_exit =
        || body.iter().flat_map(|&block| &cfg.successors[block]).any(|next| !body.contains(next));
    if !is_innermost || !has_exit() {
        return false;
    }
    let instructions = body.iter().flat_map(|&block| cfg.blocks[block].instructions());
    let accesses: Vec<_> = instructions.filter(|access| access.memory_access().is_some()).collect();
    let layout = cfg.blocks[header].function().layout();
    let copies_piece = |&store: &Value| {
        let [value, address] = [0, store.operand_count() - 1].map(|index| store.operand(index));
        store.is(Opcode::Store)
            && (u64::from(store.alignment()) < WORD
                || !layout.store_size(value.ty()).is_multiple_of(WORD))
            && !value.ty().holds_references()
            && provenance.stored_by(store, value) >= Bits::Lent
            && steps(address, cfg.blocks[header], DEPTH_LIMIT)
    };
    // Rootle's own stores to pin slots are volatile too.
    let may_wait =
        |access: &Value| access.is_atomic() || (access.is_volatile() && !access.is(Opcode::Store));
    accesses.iter().any(copies_piece) && !accesses.iter().any(may_wait)
}

/// Whether `value` moves on with each turn of the loop. A counter in memory, as at `-O0`, is taken to.
fn steps(value: Value, header: Block, depth: u32) -> bool {
    use Opcode::*;
    let is_next = |next: Value| {
        matches!(next.opcode(), Add | Sub | Gep)
            && origin(next.operand(0)) == origin(value)
            && next.operands().skip(1).all(Value::is_constant)
    };
    match value.opcode() {
        Phi => value.block() == header && value.operands().any(is_next),
        Load => value.operand(0).is(Alloca),
        Gep | Add | Sub | Or | Xor | Shl | Mul | ZExt | SExt if depth > 0 => {
            value.operands().any(|operand| steps(operand, header, depth - 1))
        }
        _ => false,
    }
}
