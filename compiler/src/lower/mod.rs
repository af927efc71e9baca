//! After optimisation: adds polls, barriers and inline allocation, and makes every root explicit.

mod aggregates;
mod barriers;
mod bases;
mod callbacks;
mod constructors;
mod exceptions;
mod fast_paths;
mod frames;
mod held_addresses;
mod jumps;
mod new_objects;
mod polls;
mod reloads;
mod setjmp;
mod sorts;
mod strip_mining;
mod thunks;
mod undefined;

use anyhow::Result;

pub use self::jumps::force as force_jumps;
use super::analysis::call_graph::Safepoints;
use super::analysis::callee::LEAF;
use super::analysis::hidden_references::HiddenReferences;
use super::{Compiler, markers, strategy};
use crate::llvm::{Module, Place, TailKind, Value};

/// Once relocations are explicit, no pass can lose a root. These fold the inlined fast paths and casts.
const CLEAN_UP: &str = "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg)";

pub fn run(compiler: &Compiler, module: &Module) -> Result<()> {
    let options = compiler.options;
    if options.polls {
        polls::place(module, options.whole_program);
    }
    let safepoints = Safepoints::new(module);
    held_addresses::pin(module, &safepoints);
    let hidden = HiddenReferences::new(module);
    markers::restore_copies(module);
    sorts::redirect(module, &safepoints);
    barriers::insert(module, &safepoints);

    let mut thunks = thunks::Thunks::new(module, options.target);
    for function in strategy::statepoint_functions(module) {
        jumps::choose(function, &safepoints, module.layout(), options.target);
        for call in function.calls() {
            classify(call, &safepoints, &mut thunks);
        }
        if safepoints.are_in(function) {
            // The linker may discard a comdat's code, but would keep its stack map.
            function.leave_comdat();
            jumps::anchor_frame(module, function);
            exceptions::use_token_pads(module, function);
            aggregates::split(function);
            bases::derive_masked_pointers(function);
        }
        undefined::make_null(function);
        setjmp::spill_references(module, function);
    }
    setjmp::restore_shadow_chain(module);
    for function in module.definitions() {
        function.remove_attribute(Place::Function, LEAF);
    }
    let frames = frames::lay_out(module, &hidden, &safepoints);
    callbacks::guard(module, options);

    fast_paths::inline(compiler, module)?;
    frames.iter().for_each(frames::Frame::describe_at_safepoints);
    for function in strategy::statepoint_functions(module) {
        bases::mark(module, function);
    }
    compiler.run_passes(module, "rewrite-statepoints-for-gc")?;
    markers::restore_casts(module);
    if options.level != '0' {
        compiler.run_passes(module, CLEAN_UP)?;
    }
    strategy::statepoint_functions(module).into_iter().for_each(reloads::separate);
    fast_paths::expose_registers(module);
    markers::take_marked(module, markers::KEEP);
    constructors::place(module);
    Ok(())
}

/// Settles whether the rewrite will make a statepoint of `call`.
fn classify(call: Value, safepoints: &Safepoints, thunks: &mut thunks::Thunks) {
    if jumps::is_jump(call) || !safepoints.contains(call) {
        call.add_flag(LEAF);
        return;
    }
    let call = thunks.wrap_if_needed(call);
    call.remove_attribute(Place::Function, LEAF);
    // The rewrite skips what it knows as a library call, though `read` blocks and `qsort` calls back.
    call.remove_attribute(Place::Function, "builtin");
    call.add_flag("nobuiltin");
    // `tail` promises that the callee leaves this frame's slots alone, and the collector does not.
    call.set_tail_kind(TailKind::None);
}
