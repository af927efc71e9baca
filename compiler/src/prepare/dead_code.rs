//! Empties the blocks that cannot be reached, where an instruction may even use its own result.

use anyhow::Result;

use crate::analysis::cfg::Cfg;
use crate::job::Job;
use crate::llvm::{Block, Builder, Value};

pub fn remove(job: &Job) -> Result<()> {
    job.module.definitions().into_iter().for_each(remove_in);
    Ok(())
}

fn remove_in(function: Value) {
    let cfg = Cfg::new(function);
    let dead: Vec<_> =
        function.blocks().into_iter().filter(|&block| cfg.number(block).is_none()).collect();
    let mut entered: Vec<_> = dead
        .iter()
        .flat_map(|block| block.successors())
        .filter_map(|next| cfg.number(next))
        .collect();
    entered.sort_unstable();
    entered.dedup();
    for number in entered {
        cfg.blocks[number].map_phi_predecessors(|from| cfg.number(from).map(|_| from));
    }
    dead.into_iter().for_each(empty);
}

pub fn empty(block: Block) {
    block.instructions().into_iter().rev().for_each(Value::discard);
    Builder::at_end(block).unreachable();
}
