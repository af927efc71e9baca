//! Cuts blocks that have many records. The code generator takes time quadratic in their number.

use anyhow::Result;

use crate::job::Job;
use crate::llvm::{Builder, Value};
use crate::strategy::LEAF;

/// From 16 to 256, compile time hardly changes.
const RECORDS_IN_BLOCK: usize = 64;

pub fn cut(job: &Job) -> Result<()> {
    let mut count = 0;
    for block in job.module.definitions().into_iter().flat_map(Value::blocks) {
        for call in block.instructions().into_iter().filter(|it| it.has_record()) {
            count += 1;
            if count % RECORDS_IN_BLOCK == 0 {
                let branch = block.split_before(call).terminator();
                Builder::before(branch).opaque_branch(block).add_flag(LEAF);
                branch.erase();
            }
        }
        // LLVM joins blocks that a plain branch parts.
        if block.successors().len() != 1 {
            count = 0;
        }
    }
    Ok(())
}
