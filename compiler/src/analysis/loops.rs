//! How often each block is likely to run, judged from the shape of the function alone.

use super::cfg::Cfg;
use crate::llvm::Opcode;

/// For each block: 0 if it handles an error, and else one more than the number of loops around it.
pub fn ranks(cfg: &Cfg) -> Vec<u32> {
    let mut ranks: Vec<_> = depths(cfg).into_iter().map(|depth| depth + 1).collect();
    for (number, block) in cfg.blocks.iter().enumerate().rev() {
        let later = &cfg.successors[number];
        let is_doomed = !block.terminator().is(Opcode::Return)
            && later.iter().all(|&next| next > number && ranks[next] == 0);
        if is_doomed || block.landing_pad().is_some() {
            ranks[number] = 0;
        }
    }
    ranks
}

/// Inner loops go first, and each is then passed over as its header.
fn depths(cfg: &Cfg) -> Vec<u32> {
    let count = cfg.blocks.len();
    let (mut owners, mut outermost) = (vec![None; count], Vec::from_iter(0..count));
    let mut depths = vec![0; count];
    for header in (0..count).rev() {
        let mut pending = cfg.latches(header);
        depths[header] = u32::from(!pending.is_empty());
        while let Some(mut block) = pending.pop() {
            while outermost[block] != block {
                outermost[block] = outermost[outermost[block]];
                block = outermost[block];
            }
            if block > header {
                (owners[block], outermost[block]) = (Some(header), header);
                pending.extend(&cfg.predecessors[block]);
            }
        }
    }
    for block in 0..count {
        depths[block] += owners[block].map_or(0, |header| depths[header]);
    }
    depths
}
