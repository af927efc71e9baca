//! Keeps references that are live across `setjmp` in root slots of their own.
//!
//! Before `longjmp` returns to it, such a reference may look dead, and its spill slot be reused.

use crate::analysis::callee::returns_twice;
use crate::analysis::cfg::Cfg;
use crate::analysis::liveness::Crossings;
use crate::analysis::pointers::origin;
use crate::llvm::{Builder, Module, Opcode, Value, ValueKind};
use crate::markers;

pub fn spill_references(module: &Module, function: Value) {
    let calls = function.calls();
    let jumps: Vec<_> = calls.iter().copied().filter(|&call| returns_twice(call)).collect();
    if jumps.is_empty() {
        return;
    }
    jumps.iter().for_each(|call| call.add_flag("returns_twice"));
    calls.into_iter().for_each(|call| _ = call.with_own_normal_edge());
    let cfg = Cfg::new(function);
    let crossings = Crossings::new(&cfg, returns_twice);
    let values = function.parameters().into_iter().chain(cfg.instructions());
    let live: Vec<_> = values
        .filter(|&value| {
            value.ty().scalar().is_reference() && crossings.crossed_by(value).is_some()
        })
        .collect();
    for value in live {
        // A pointer that may be outside its object cannot be a root, so the object is pinned.
        let is_derived = value.is(Opcode::Gep);
        let slot = if is_derived {
            markers::new_pin_slot(module, function, value.ty())
        } else {
            markers::new_slot(function, value.ty())
        };
        reload_at_uses(value, slot);
        let builder =
            Builder::after(if value.kind() == ValueKind::Argument { slot } else { value });
        builder.store(value, slot).set_volatile();
        if is_derived {
            builder
                .store(origin(value), markers::new_pin_slot(module, function, origin(value).ty()))
                .set_volatile();
        }
    }
}

fn reload_at_uses(value: Value, slot: Value) {
    let reload = |before| {
        let load = Builder::before(before).load(value.ty(), slot);
        load.set_volatile();
        load
    };
    for user in value.users() {
        if !user.is(Opcode::Phi) {
            user.replace_operand(value, reload(user));
            continue;
        }
        let mut loads = rustc_hash::FxHashMap::default();
        for (index, (_, from)) in
            user.incoming().into_iter().enumerate().filter(|(_, edge)| edge.0 == value)
        {
            user.set_operand(
                index,
                *loads.entry(from).or_insert_with(|| reload(from.terminator())),
            );
        }
    }
}

/// `longjmp` skips the exits of shadow-stack frames, so the chain is put back when `setjmp` returns.
pub fn restore_shadow_chain(module: &Module) {
    let Some(chain) = module.global("llvm_gc_root_chain") else { return };
    for call in
        module.definitions().into_iter().flat_map(Value::calls).filter(|&call| returns_twice(call))
    {
        let (slot, before) =
            (markers::new_slot(call.function(), chain.value_type()), Builder::before(call));
        before.store(before.load(chain.value_type(), chain), slot).set_volatile();
        let after = Builder::after(call.with_own_normal_edge());
        let saved = after.load(chain.value_type(), slot);
        saved.set_volatile();
        after.store(saved, chain);
    }
}
