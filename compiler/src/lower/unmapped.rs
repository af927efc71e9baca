//! Marks the functions that handle references and get no stack map, which look foreign otherwise.
//!
//! A signal may stop a thread at any instruction of foreign code, but not in one of these.

use anyhow::Result;
use rootle_contract::barrier;
use rootle_contract::heap_bounds::{self, REMEMBER_RANGE_SYMBOL};
use rootle_contract::stack_maps::{LEAF_FUNCTION_PREFIX, MANAGED_FUNCTION_PREFIX};

use crate::analysis::callee::is_settled_safepoint;
use crate::analysis::pointers::origin;
use crate::job::Job;
use crate::llvm::{Type, Value};

pub fn mark(job: &Job) -> Result<()> {
    let barrier_parts = [barrier::SYMBOL, heap_bounds::SYMBOL, REMEMBER_RANGE_SYMBOL];
    let barrier_parts: Vec<_> = barrier_parts
        .iter()
        .filter_map(|name| job.module.global(name).or(job.module.function(name)))
        .collect();
    let handles_references = |instruction: &Value| {
        instruction.callee_name().starts_with("rootle.alloc")
            || instruction.callee_name() == "llvm.gcroot"
            || instruction
                .operands()
                .any(|it| it.ty().holds_references() || barrier_parts.contains(&origin(it)))
    };
    for function in job.module.definitions() {
        // These only make one call, which may be assembly that waits for ever.
        let is_thunk = function.name().starts_with("rootle.call.");
        let instructions = function.instructions();
        if !is_thunk
            && !instructions.iter().any(|it| it.has_record())
            && instructions.iter().any(handles_references)
        {
            let is_leaf = !instructions.iter().any(|&it| is_settled_safepoint(it));
            let mark = if is_leaf { LEAF_FUNCTION_PREFIX } else { MANAGED_FUNCTION_PREFIX };
            function.set_prefix_if_free(prefix(mark, function.alignment() as usize));
        }
    }
    Ok(())
}

/// LLVM aligns the start of the prefix, so its length must keep the function aligned.
fn prefix(mark: [u8; 16], alignment: usize) -> Value {
    let (byte, padding) = (Type::int(8), alignment.saturating_sub(mark.len()));
    let bytes = std::iter::repeat_n(0, padding).chain(mark);
    Value::array(byte, &bytes.map(|it| byte.constant(it.into())).collect::<Vec<_>>())
}
