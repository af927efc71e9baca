//! Turns the statepoints of IR that was already rewritten back into calls.
//!
//! LLVM cannot add safepoints to a function that has some. Undone, the function gets polls, barriers
//! and inline allocation like any other, and is rewritten again with the same IDs and bundles.

use anyhow::{Context, Result};

use crate::analysis::callee::LEAF;
use crate::llvm::{Attribute, Builder, Module, Opcode, Place, Value};
use crate::markers;

/// The operands of a statepoint are: ID, patch bytes, callee, argument count, flags, arguments.
const CALLEE: usize = 2;
const FIRST_ARGUMENT: usize = 5;
const DEOPT_LIVE_IN: i64 = 2;

pub fn undo(module: &Module) -> Result<()> {
    let statepoints = module.calls_of("llvm.experimental.gc.statepoint");
    let relocations = module.calls_of("llvm.experimental.gc.relocate");
    let mut owners = rustc_hash::FxHashMap::default();
    for &statepoint in &statepoints {
        let live = statepoint.bundles().into_iter().find(|bundle| bundle.tag == "gc-live");
        // The bundle is read again by position, since its values are replaced as this goes on.
        let after_live = statepoint
            .bundles()
            .into_iter()
            .skip_while(|bundle| bundle.tag != "gc-live")
            .map(|bundle| bundle.values.len());
        let trailing = if statepoint.is(Opcode::Invoke) { 3 } else { 1 };
        let first_live = if live.is_some() {
            statepoint.operand_count() - trailing - after_live.sum::<usize>()
        } else {
            0
        };
        owners.insert(statepoint, (statepoint, first_live));
        if statepoint.is(Opcode::Invoke) {
            let pad = statepoint.block().successors()[1]
                .instructions()
                .into_iter()
                .find(|pad| pad.is(Opcode::LandingPad));
            owners.extend(pad.map(|pad| (pad, (statepoint, first_live))));
        }
    }
    for relocation in relocations {
        let value = match owners.get(&relocation.operand(0)) {
            Some(&(statepoint, first_live)) => {
                let [base, derived] = [1, 2].map(|index| {
                    statepoint.operand(
                        first_live + relocation.operand(index).integer().unwrap_or(0) as usize,
                    )
                });
                unrelocated(module, statepoint, relocation, base, derived)
            }
            None => relocation.ty().poison(),
        };
        relocation.replace_with(value);
    }
    statepoints.into_iter().try_for_each(restore_call)
}

/// The derived pointer, in a form from which the rewrite will find the same base.
fn unrelocated(
    module: &Module,
    statepoint: Value,
    relocation: Value,
    base: Value,
    derived: Value,
) -> Value {
    let shows_its_base = base == derived
        || derived.is_constant()
        || matches!(derived.opcode(), Opcode::Gep | Opcode::Phi | Opcode::Select);
    let after = Builder::before(relocation);
    let value = if shows_its_base || !derived.ty().is_reference() {
        derived
    } else {
        let before = Builder::before(statepoint);
        let [to, from] = [derived, base]
            .map(|pointer| markers::cast(module, &before, pointer, crate::llvm::Type::word()));
        after.offset(base, before.binary(Opcode::Sub, to, from))
    };
    if value.ty() == relocation.ty() {
        value
    } else {
        after.cast(Opcode::AddrSpaceCast, value, relocation.ty())
    }
}

fn restore_call(statepoint: Value) -> Result<()> {
    let number = |index| statepoint.operand(index).integer().unwrap_or(0);
    let signature = statepoint
        .attribute(Place::Parameter(CALLEE), "elementtype")
        .context("a statepoint's callee has no type")?
        .as_type();
    let arguments = &statepoint.arguments()[FIRST_ARGUMENT..][..number(3) as usize];
    let bundles: Vec<_> =
        statepoint.bundles().into_iter().filter(|bundle| bundle.tag != "gc-live").collect();
    let call = statepoint.similar_call(signature, statepoint.operand(CALLEE), arguments, &bundles);
    call.set_convention(statepoint.convention());
    call.copy_attributes(Place::Function, statepoint, Place::Function);
    call.remove_attribute(Place::Function, LEAF);
    for index in 0..arguments.len() {
        call.copy_attributes(
            Place::Parameter(index),
            statepoint,
            Place::Parameter(FIRST_ARGUMENT + index),
        );
    }
    let set = |key, text: &str| call.add_attribute(Place::Function, Attribute::text(key, text));
    set("statepoint-id", &(number(0) as u64).to_string());
    set("statepoint-num-patch-bytes", &number(1).to_string());
    if number(4) & DEOPT_LIVE_IN != 0 {
        set("deopt-lowering", "live-in");
    }
    if number(1) != 0 {
        // The callee is never called, and may well be null.
        call.function().add_flag("null_pointer_is_valid");
    }
    for result in statepoint.users() {
        result.replace_with(call);
    }
    statepoint.erase();
    Ok(())
}
