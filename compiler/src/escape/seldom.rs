//! The code that runs only a few times in a program's life. To remove an allocation there saves
//! nothing, and would have LLVM optimise the function again.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cfg::Cfg;
use crate::llvm::{Block, Module};

const FEW: usize = 8;

/// The blocks outside the loops of `main`, and of the functions that only such blocks call.
pub fn blocks(module: &Module) -> FxHashSet<Block> {
    let main = module.function("main").filter(|main| !main.is_declaration() && !main.is_used());
    let mut pending = Vec::from_iter(main.map(|main| (main, 1)));
    // For each callee, how many of its uses are not yet known to be such calls, and how often the others run.
    let mut callees = FxHashMap::default();
    let mut seldom = FxHashSet::default();
    while let Some((function, runs)) = pending.pop() {
        let repeated = Cfg::new(function).repeated_blocks();
        for block in function.blocks().into_iter().filter(|block| !repeated.contains(block)) {
            seldom.insert(block);
            let called = block.instructions().into_iter().filter_map(|it| it.called_function());
            for callee in called.filter(|callee| callee.linkage().is_local()) {
                let known = callees.entry(callee).or_insert_with(|| (callee.users().len(), 0));
                *known = (known.0 - 1, known.1 + runs);
                pending.extend((known.0 == 0 && known.1 <= FEW).then_some((callee, known.1)));
            }
        }
    }
    seldom
}
