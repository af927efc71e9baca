//! Chooses each function's lowering: the first that is known to be right for it, and to compile in linear time.

use anyhow::Result;

use super::thunks;
use crate::analysis::callee::{is_settled_safepoint, returns_twice};
use crate::analysis::cfg::Cfg;
use crate::analysis::liveness::Crossings;
use crate::job::Job;
use crate::llvm::{Opcode, Place, Type, Value};
use crate::options::Lowering;
use crate::remark::Topic;
use crate::strategy;
use crate::target::Target;

/// LLVM's work on statepoints may be this much for each instruction, and [`FREE_WORK`] more. A unit
/// is one reference relocated at one call, which takes about a tenth of an instruction's time.
const WORK_PER_INSTRUCTION: usize = 12;
const FREE_WORK: usize = 2000;
/// A statepoint's cost for each reference doubles when it has this many.
const CROWDED_CALL: usize = 64;
/// The rewrite reads the rest of the block at each call. It reads this many instructions in one unit.
const READS_PER_UNIT: usize = 100;

pub fn choose(job: &Job) -> Result<()> {
    for function in strategy::statepoint_functions(job.module) {
        let safepoints: Vec<_> =
            function.calls().into_iter().filter(|&it| is_settled_safepoint(it)).collect();
        // Only a statepoint updates the references in a frontend's own record.
        let has_own_records = safepoints
            .iter()
            .any(|call| !call.bundles().is_empty() || call.has_flag("statepoint-id"));
        let least = job.options.lowering.max(job.cautions.of(function).lowering());
        let ambiguity = reason_for_ambiguity(job, function, &safepoints);
        let lowering = match least {
            _ if function.name() == strategy::CONSTRUCTOR => least.min(Lowering::Slots),
            _ if ambiguity.is_some() => Lowering::Ambiguous,
            _ if job.options.level == '0' && !has_own_records => Lowering::Slots,
            Lowering::Statepoints if suits_the_rewrite(function) && is_cheap(function) => {
                Lowering::Statepoints
            }
            _ => Lowering::Slots,
        };
        strategy::set_lowering(function, lowering);
        if let Some((subject, reason)) = ambiguity.filter(|_| lowering == Lowering::Ambiguous) {
            let message = format_args!("the frame is ambiguous: {reason}");
            job.remarks.add(Topic::Ambiguous, subject, message);
        }
        safepoints.into_iter().for_each(|call| drop_bundles(call, lowering, job.options.target));
    }
    Ok(())
}

/// Why LLVM is not to write a record for each of these calls, with the part of the function that is the cause.
fn reason_for_ambiguity(
    job: &Job,
    function: Value,
    safepoints: &[Value],
) -> Option<(Value, &'static str)> {
    if job.options.lowering == Lowering::Ambiguous {
        return Some((function, "`--roots=ambiguous` asks for that"));
    }
    if job.cautions.of(function).lowering() == Lowering::Ambiguous {
        return Some((function, "LLVM failed on the other lowerings"));
    }
    let is_scalable = |value: &Value| {
        if value.is(Opcode::Alloca) { value.allocated_type() } else { value.ty() }.is_scalable()
    };
    let is_plain = |&call: &Value| {
        call.callee_name().starts_with("llvm.experimental.deoptimize")
            || thunks::can_be_statepoint(call)
    };
    if let Some(&call) = safepoints.iter().find(|call| !is_plain(call)) {
        return Some((call, "a statepoint cannot describe this call"));
    }
    let scalable = safepoints.first().and_then(|_| values(function).into_iter().find(is_scalable));
    scalable.map(|value| (value, "a stack map cannot describe a scalable vector"))
}

/// Whether the function has only shapes that `rewrite-statepoints-for-gc` is known to get right.
fn suits_the_rewrite(function: Value) -> bool {
    const WIDEST_VECTOR: u64 = 8;
    let is_odd_vector = |ty: Type| {
        ty.is_vector()
            && ty.element().is_reference()
            && (ty.is_scalable()
                || !(2..=WIDEST_VECTOR).contains(&ty.length())
                || !ty.length().is_power_of_two())
    };
    !values(function).into_iter().any(|value| {
        value.ty().contains(&is_odd_vector)
            || (value.is(Opcode::CallBr) && value.ty().holds_references())
            // On its second return, a reference's spill slot may have been given to another.
            || (value.is_call() && returns_twice(value))
    })
}

/// Stops as soon as the answer is known, and so takes linear time itself.
fn is_cheap(function: Value) -> bool {
    let cfg = Cfg::new(function);
    let (mut calls, mut instructions, mut reads) = (0, 0, 0);
    for block in &cfg.blocks {
        let body = block.instructions();
        let count = body.iter().filter(|&&call| is_settled_safepoint(call)).count();
        (calls, instructions, reads) =
            (calls + count, instructions + body.len(), reads + count * body.len() / 2);
    }
    let allowed = FREE_WORK + WORK_PER_INSTRUCTION * instructions;
    let Some(allowed) = allowed.checked_sub(reads / READS_PER_UNIT) else { return false };
    let crossings = Crossings::new(&cfg, is_settled_safepoint);
    let (mut relocations, mut edges) = (0, allowed * 4);
    for value in values(function).into_iter().filter(|value| value.ty().scalar().is_reference()) {
        let Some(range) = crossings.live_range(value, &mut edges) else { return false };
        relocations += range.calls;
        if relocations + relocations * (relocations / calls.max(1)) / CROWDED_CALL > allowed {
            return false;
        }
    }
    true
}

fn values(function: Value) -> Vec<Value> {
    [function.parameters(), function.instructions()].concat()
}

/// Linux needs no code for a transition, and only the rewrite for x86-64 can record one. A frame with
/// no stack map must have no record at all.
fn drop_bundles(call: Value, lowering: Lowering, target: Target) {
    let mut bundles = call.bundles();
    let count = bundles.len();
    bundles.retain(|bundle| match bundle.tag.as_str() {
        "gc-transition" => lowering == Lowering::Statepoints && target == Target::X86_64,
        "gc-live" => false,
        "deopt" => lowering != Lowering::Ambiguous || call.callee().is_intrinsic(),
        _ => true,
    });
    if lowering == Lowering::Ambiguous {
        call.remove_attribute(Place::Function, "statepoint-id");
    }
    if bundles.len() != count {
        call.replace_bundles(&bundles);
    }
}
