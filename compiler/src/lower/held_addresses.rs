//! Pins an object while its address is held as an integer that must stay right.
//!
//! That is an integer on its way to becoming a reference again, or one that crosses only the polls
//! that we added, where the frontend saw no safepoint.

use super::polls::POLL;
use crate::analysis::addresses::Addresses;
use crate::analysis::call_graph::Safepoints;
use crate::analysis::cfg::Cfg;
use crate::analysis::liveness::Crossings;
use crate::llvm::{Builder, Module, Value};
use crate::{markers, strategy};

pub fn pin(module: &Module, safepoints: &Safepoints) {
    let visible = Safepoints::ignoring(module, module.function(POLL));
    for function in strategy::statepoint_functions(module)
        .into_iter()
        .filter(|&function| safepoints.are_in(function))
    {
        let held = held_integers(function, safepoints, &visible);
        held.iter().for_each(|integer| _ = integer.with_own_normal_edge());
        for integer in held {
            let slot = markers::new_pin_slot(module, function, integer.ty());
            let builder = if integer.kind() == crate::llvm::ValueKind::Argument {
                Builder::after(slot)
            } else {
                Builder::after(integer)
            };
            builder.store(integer, slot);
        }
    }
}

fn held_integers(function: Value, safepoints: &Safepoints, visible: &Safepoints) -> Vec<Value> {
    let cfg = Cfg::new(function);
    let instructions = cfg.instructions();
    let addresses = Addresses::new(&instructions);
    let mut held = addresses.becoming_references();
    if held.is_empty() && addresses.members().next().is_none() {
        return held;
    }
    let any = Crossings::new(&cfg, |call| safepoints.contains(call));
    let seen_by_frontend = Crossings::new(&cfg, |call| visible.contains(call));
    let listed: rustc_hash::FxHashSet<_> = held.iter().copied().collect();
    held.extend(addresses.members().filter(|address| {
        !listed.contains(address) && seen_by_frontend.crossed_by(*address).is_none()
    }));
    held.retain(|&integer| any.crossed_by(integer).is_some());
    held
}
