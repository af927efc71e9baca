//! Before optimisation: keeps LLVM from hiding a reference, and refuses what cannot be made sound.

mod attributes;
mod casts;
mod copies;
mod coroutines;
mod dead_code;
mod element_atomic;
mod pins;
mod round_trips;
mod runtime_calls;
mod statepoints;
mod tail_calls;
mod thrown;
mod unit;
mod variables;

use anyhow::Result;

use super::analysis::call_graph::Safepoints;
use super::{Compiler, strategy};
use crate::llvm::Module;

/// Helpers that tag or untag may be built on one another to this depth.
const HELPER_DEPTH: usize = 3;

pub fn run(compiler: &Compiler, module: &Module) -> Result<()> {
    attributes::set(module, compiler.options);
    module.definitions().into_iter().for_each(dead_code::remove);
    compiler.run_passes(module, "inferattrs")?;
    statepoints::undo(module)?;
    let has_plain_references = attributes::choose_strategies(module);
    runtime_calls::normalise(module)?;
    element_atomic::expand(module);
    copies::normalise(module);
    for function in strategy::statepoint_functions(module) {
        variables::protect(module, function);
    }
    compiler.run_passes(module, "function(sroa<preserve-cfg>)")?;
    for _ in 0..HELPER_DEPTH {
        if casts::inline_helpers(module) {
            compiler.run_passes(module, "always-inline")?;
        }
    }

    let safepoints = Safepoints::new(module);
    for function in strategy::statepoint_functions(module) {
        round_trips::refuse(function, &safepoints, module.layout())?;
        tail_calls::refuse_restored_arguments(function)?;
        coroutines::refuse_references(function)?;
    }
    pins::add(module)?;
    for function in strategy::statepoint_functions(module) {
        casts::fix_in_place(module, function);
    }
    thrown::register(module);
    unit::register(module, has_plain_references);
    Ok(())
}
