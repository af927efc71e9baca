//! Keeps LLVM from raising the alignment of a load from the heap, whose objects are aligned to 8.
//!
//! It turns a member of a loaded aggregate into a load of its own, at the member's full alignment.

use anyhow::Result;

use crate::job::Job;
use crate::llvm::{Opcode, Type, Value};

/// No narrower load faults when it is misaligned.
const VECTOR_BYTES: u64 = 16;

pub fn keep_whole(job: &Job) -> Result<()> {
    let instructions = job.module.definitions().into_iter().flat_map(Value::instructions);
    for load in instructions.filter(|it| it.is(Opcode::Load) && it.ty().is_aggregate()) {
        let needs_more = |member: Type| {
            let bytes = job.module.layout().size(member);
            !member.is_aggregate() && bytes >= VECTOR_BYTES && bytes > load.alignment().into()
        };
        if load.ty().contains(&needs_more) {
            load.set_volatile();
        }
    }
    Ok(())
}
