//! Refuses references in the frames of LLVM's coroutines, which lie in memory that nothing scans.

use anyhow::Result;

use crate::analysis::cfg::Cfg;
use crate::analysis::liveness::Crossings;
use crate::job::Job;
use crate::llvm::{Opcode, Value};
use crate::refusal::Refusal;
use crate::strategy;

pub fn refuse_references(job: &Job) -> Result<()> {
    strategy::statepoint_functions(job.module).into_iter().try_for_each(refuse_in)
}

fn refuse_in(function: Value) -> Result<()> {
    if !function.has_flag("presplitcoroutine") {
        return Ok(());
    }
    let cfg = Cfg::new(function);
    let crossings =
        Crossings::new(&cfg, |call| call.callee_name().starts_with("llvm.coro.suspend"));
    let holds_references = |value: &Value| {
        if value.is(Opcode::Alloca) { value.allocated_type() } else { value.ty() }
            .holds_references()
    };
    let values = function.parameters().into_iter().chain(cfg.instructions());
    match values.filter(holds_references).find_map(|value| crossings.crossed_by(value)) {
        None => Ok(()),
        Some(suspension) => {
            let problem = "a reference is live while a coroutine is suspended, and a coroutine's frame is not a root";
            Err(Refusal::new(
                suspension,
                problem,
                "hold it with rootle_handle_new across the suspension, or use a fiber",
            )
            .into())
        }
    }
}
