//! Inlines `fast_paths.ll` wherever the module allocates, polls or has a barrier.

use anyhow::Result;
use rootle_contract::bare::{self, Class};
use rootle_contract::header::{self, Kind};
use rootle_contract::stack_maps::DEFAULT_STATEPOINT_ID;
use rootle_contract::{STOP_FLAG_SYMBOL, barrier, heap_bounds, tlab};

use crate::analysis::callee::{Callee, LEAF};
use crate::analysis::cfg::Cfg;
use crate::analysis::pointers::is_static_alloca;
use crate::job::Job;
use crate::llvm::{Builder, CallingConvention, Module, Opcode, Place, Type, Value};
use crate::{strategy, support};

/// Inlining a call moves the rest of its block, so longer blocks would make the time quadratic.
const BLOCK_LIMIT: usize = 512;
/// The rewrite takes time in proportion to a function's blocks times its references. In a function
/// with more fast paths than this, usually a table's initialiser, only those in loops are inlined.
const INLINED_LIMIT: usize = 1000;

pub fn inline(job: &Job) -> Result<()> {
    let module = job.module;
    for (public, fast) in
        [("rootle_alloc", "rootle.alloc"), ("rootle_alloc_array", "rootle.alloc_array")]
    {
        let calls = module
            .function(public)
            .filter(|function| function.is_declaration())
            .map(Value::callers);
        calls.into_iter().flatten().for_each(|call| use_fast_path(module, call, fast));
    }
    for function in strategy::managed_functions(module) {
        hoist_allocas(function);
        limit_inlining(function);
        for block in function.blocks() {
            let calls = block
                .instructions()
                .into_iter()
                .enumerate()
                .filter(|(_, call)| call.callee_name().starts_with("rootle."));
            let mut last_split = 0;
            for (position, call) in calls.collect::<Vec<_>>() {
                if position - last_split > BLOCK_LIMIT {
                    block.split_before(call);
                    last_split = position;
                }
            }
        }
        // What optimisation left uninlined has its polls and frame already.
        for holder in function.calls().into_iter().chain([function]) {
            holder.remove_attribute(Place::Function, "alwaysinline");
        }
    }
    support::link_fast_paths(module, job.options)?;
    if job.options.beside_runtime {
        [STOP_FLAG_SYMBOL, barrier::SYMBOL, heap_bounds::SYMBOL]
            .into_iter()
            .filter_map(|name| module.global(name))
            .for_each(Value::set_dso_local);
    }
    job.run_llvm("always-inline")?;
    for call in module
        .definitions()
        .into_iter()
        .flat_map(Value::calls)
        .filter(|call| call.assembly().is_some() && Callee::of(*call) == Callee::Leaf)
    {
        call.add_flag(LEAF);
    }
    Ok(())
}

/// A frame with no stack map is scanned with only the registers that a C function preserves, so it
/// must keep nothing in the others. This follows all passes, which take the mismatch for an error.
pub fn expose_registers(job: &Job) -> Result<()> {
    for name in ["rootle.alloc_slow", "rootle.poll_slow"] {
        for call in job.module.calls_of(name).into_iter().filter(|call| call.bundles().is_empty()) {
            call.set_convention(CallingConvention::C);
        }
    }
    Ok(())
}

fn limit_inlining(function: Value) {
    let mut calls = function.calls();
    calls.retain(|call| {
        matches!(
            call.callee_name().as_str(),
            "rootle.alloc"
                | "rootle.alloc_array"
                | "rootle.bump_bare"
                | "rootle.barrier"
                | "rootle.barrier_anywhere"
                | "rootle.remember_if"
        )
    });
    if calls.len() > INLINED_LIMIT {
        let repeated = Cfg::new(function).repeated_blocks();
        calls.retain(|call| !repeated.contains(&call.block()));
        calls.into_iter().for_each(|call| call.add_flag("noinline"));
    }
}

fn use_fast_path(module: &Module, call: Value, name: &str) {
    // The frontend's own ID or bundle asks for a record of this very call.
    let has_own_id = call
        .attribute(Place::Function, "statepoint-id")
        .is_some_and(|id| id.as_text() != DEFAULT_STATEPOINT_ID.to_string());
    if has_own_id || call.has_flag(LEAF) || !call.bundles().is_empty() {
        return;
    }
    let (name, arguments) = match bare_arguments(call) {
        Some(arguments) => ("rootle.bump_bare", arguments.into()),
        None => (name, call.arguments()),
    };
    let reference = Type::reference();
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let fast_path = support::declare(module, name, reference, &types);
    let call = call.with_own_normal_edge();
    let object = call.similar_call(fast_path.value_type(), fast_path, &arguments, &[]);
    let is_plain = call.ty() != reference;
    call.replace_with(if is_plain {
        Builder::after(call).cast(Opcode::AddrSpaceCast, object, call.ty())
    } else {
        object
    });
}

/// Those of `rootle.bump_bare`, if `call` allocates an object that may be bare.
fn bare_arguments(call: Value) -> Option<[Value; 3]> {
    if call.callee_name() != "rootle_alloc" || !call.ty().is_reference() {
        return None;
    }
    let class = Class::of(call.operand(0).integer()? as usize, call.operand(1).integer()? as u64);
    class.is_bare().then(|| {
        let header = header::encode(Kind::Bitmap, class.words() + 1, class.ref_words());
        [class.bytes() as u64, header | bare::REQUEST, tlab::buffer_offset(class) as u64]
            .map(Value::word)
    })
}

/// Moves the static allocas to the top, where no split of the entry block can make them dynamic.
/// Returns the first instruction after them.
pub fn hoist_allocas(function: Value) -> Value {
    let (allocas, others): (Vec<_>, Vec<_>) =
        function.entry().instructions().into_iter().partition(|&value| is_static_alloca(value));
    allocas.into_iter().for_each(|alloca| alloca.move_before(others[0]));
    others[0]
}
