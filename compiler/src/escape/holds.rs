//! An object that has become variables still keeps alive what it referred to, as weak references and
//! finalizers can tell. A *hold* is the use that does so.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::call_graph::Safepoints;
use crate::analysis::pointers::origin;
use crate::analysis::provenance::is_reference;
use crate::job::Job;
use crate::llvm::{Builder, Module, Opcode, Type, Value, ValueKind};
use crate::markers;

/// Removes the holds that keep nothing, and takes out of a loop those that would stop its vectorisation.
pub fn thin_out(module: &Module) {
    let mut blocks: Vec<_> = markers::holds(module).into_iter().map(Value::block).collect();
    if blocks.is_empty() {
        return;
    }
    let mut seen = FxHashSet::default();
    blocks.retain(|&block| seen.insert(block));
    let safepoints = Safepoints::new(module);
    for block in blocks {
        let exit = match block.successors()[..] {
            [one, other] if one == block => Some(other),
            [other, one] if one == block => Some(other),
            _ => None,
        };
        let exit = exit.filter(|exit| exit.has_one_predecessor());
        // Each reference that is loaded, returned or held in this block, with the number of safepoints before that.
        let (mut fresh, mut passed) = (FxHashMap::default(), 0);
        for instruction in block.instructions() {
            passed += usize::from(safepoints.contains(instruction));
            if !markers::is_hold(instruction) {
                let is_found = instruction.is(Opcode::Load) || safepoints.contains(instruction);
                fresh.extend(is_found.then_some((instruction, passed)));
                continue;
            }
            let reference = origin(instruction.operand(0));
            instruction.set_operand(0, reference);
            let is_invariant =
                || reference.kind() != ValueKind::Instruction || reference.block() != block;
            if !is_reference(reference) || fresh.insert(reference, passed) == Some(passed) {
                instruction.erase();
            } else if let Some(exit) = exit.filter(|_| is_invariant()) {
                instruction.move_before(exit.start());
            }
        }
    }
}

/// Assembly of no instructions keeps its operand live, and costs at most a reload.
pub fn make_instructions(job: &Job) -> Result<()> {
    thin_out(job.module);
    let signature = Type::function(Type::void(), &[Type::reference()]);
    for hold in markers::holds(job.module) {
        let code = Value::empty_assembly(signature, "r");
        let call = Builder::before(hold).call_site(signature, code, &[hold.operand(0)], &[], None);
        call.add_flag("nounwind");
        hold.erase();
    }
    Ok(())
}
