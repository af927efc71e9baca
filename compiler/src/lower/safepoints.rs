//! Settles which calls are safepoints. Every other call is marked as a leaf.

use anyhow::Result;

use super::{jumps, thunks};
use crate::analysis::call_graph::Safepoints;
use crate::analysis::callee::{LEAF, returns_twice};
use crate::job::{Caution, Job};
use crate::llvm::{Builder, CallingConvention, Place, TailKind, Value};
use crate::strategy;

pub fn settle(job: &Job) -> Result<()> {
    let (module, target) = (job.module, job.options.target);
    let (safepoints, mut thunks) = (Safepoints::new(module), thunks::Thunks::new(module, target));
    for function in strategy::statepoint_functions(module) {
        jumps::choose(
            function,
            &safepoints,
            module.layout(),
            target,
            job.cautions.of(function) > Caution::None,
        );
        for call in function.calls() {
            if returns_twice(call) && !call.callee().is_intrinsic() {
                call.add_flag("returns_twice");
                // The jump restores registers as they were, and a caller may keep roots in them.
                // This has the function save them all in its frame, where they are updated.
                Builder::before(call).call(module.intrinsic("llvm.eh.unwind.init", &[]), &[]);
            }
            if jumps::is_jump(call) || !safepoints.contains(call) {
                call.add_flag(LEAF);
            } else {
                make_safepoint(thunks.wrap_if_needed(call));
            }
        }
        if safepoints.are_in(function) {
            // The linker may discard a comdat's code, but would keep its stack map.
            function.leave_comdat();
            jumps::anchor_frame(module, function);
        }
    }
    for function in module.definitions() {
        function.remove_attribute(Place::Function, LEAF);
        // With both, LLVM saves the caller's registers where no CFI says.
        if function.function_convention() == CallingConvention::CXX_FAST_TLS {
            function.remove_attribute(Place::Function, "nounwind");
        }
    }
    Ok(())
}

fn make_safepoint(call: Value) {
    call.remove_attribute(Place::Function, LEAF);
    // The rewrite skips what it knows as a library call, though `read` blocks and `qsort` calls back.
    call.remove_attribute(Place::Function, "builtin");
    call.add_flag("nobuiltin");
    // `tail` promises that the callee leaves this frame's slots alone, and the collector does not.
    call.set_tail_kind(TailKind::None);
}
