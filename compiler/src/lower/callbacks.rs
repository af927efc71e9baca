//! Lets blocked foreign code call back into managed code.
//!
//! Under `rootle_blocking`, `dlopen` or `pthread_once`, a collection may be running. So a function
//! that foreign code can reach, and that leads to references, first checks whether its thread is
//! blocked, and if so runs itself again between `rootle_enter_managed` and `rootle_leave_managed`.

use anyhow::Result;

use super::thunks::is_returned_in_memory;
use crate::analysis::call_graph::{is_entry_point, with_callers};
use crate::analysis::callee::{LEAF, is_allocation};
use crate::analysis::pointers::origin;
use crate::job::Job;
use crate::llvm::{Builder, CallingConvention, Module, Opcode, Place, TailKind, Type, Value};
use crate::{markers, strategy, support};

pub fn guard(job: &Job) -> Result<()> {
    let (module, options) = (job.module, job.options);
    let uses_references = |value: &Value| {
        is_allocation(*value)
            || value.callee_name() == "llvm.gcroot"
            || value.memory_access().is_some_and(|(address, held)| {
                address.ty().is_reference() || held.ty().holds_references()
            })
            || (value.is_call()
                && value.operands().chain([*value]).any(|operand| operand.ty().holds_references()))
    };
    let touching =
        with_callers(module, |function| function.instructions().iter().any(uses_references));
    for function in strategy::managed_functions(module) {
        if touching.contains(&function)
            && function.function_convention() == CallingConvention::C
            && is_entry_point(function, options.whole_program)
        {
            add_check(job, function);
        }
    }
    Ok(())
}

fn add_check(job: &Job, function: Value) {
    let (module, target, body) = (job.module, job.options.target, function.entry());
    let mut start = super::fast_paths::hoist_allocas(function);
    // A debugger takes the first source line for the place where the parameters can be read.
    while job.keeps_variables && is_prologue(start) {
        start = start.next().expect("a terminator is not of the prologue");
    }
    body.split_before(start);
    let (old_branch, blocked) = (function.entry().terminator(), function.append_block());
    let position = body.start();
    let builder = Builder::before(old_branch).located(position);
    builder
        .branch_if(
            support::call_leaf(module, &builder, "rootle.is_blocked", Type::int(1), &[]),
            blocked,
            body,
        )
        .set_unlikely();
    old_branch.erase();

    let (builder, parameters) = (Builder::at_end(blocked).located(position), function.parameters());
    let is_by_value = |index| function.attribute(Place::Parameter(index), "byval").is_some();
    if function.value_type().is_variadic()
        || is_returned_in_memory(function.value_type().result(), module.layout(), target)
        || (0..parameters.len()).any(is_by_value)
    {
        // No jump can pass these on, so the thread stays managed until its blocking call ends.
        support::call_leaf(module, &builder, "rootle_enter_managed", Type::pointer(), &[]);
        builder.branch(body);
        return;
    }
    // A jump costs the usual path no frame and no saved register.
    let jump = builder.call(define_reentry(module, function), &parameters);
    copy_passing(jump, function);
    jump.add_flag(LEAF);
    jump.set_tail_kind(if strategy::uses_statepoints(function) {
        TailKind::MustTail
    } else {
        TailKind::None
    });
    support::return_result(&builder, jump);
}

fn is_prologue(instruction: Value) -> bool {
    let only_moves = match instruction.opcode() {
        Opcode::Store => origin(instruction.operand(1)).is(Opcode::Alloca),
        Opcode::Gep | Opcode::ZExt | Opcode::Trunc | Opcode::IntToPtr | Opcode::ExtractValue => {
            true
        }
        _ => markers::only_marks(instruction) || markers::is_cast(instruction),
    };
    only_moves && instruction.source_line().is_none()
}

fn define_reentry(module: &Module, function: Value) -> Value {
    let (reentry, builder) = support::new_function(
        module,
        &format!("rootle.reenter.{}", function.name()),
        function.value_type(),
        Some(function),
    );
    copy_passing(reentry, function);
    let token = support::call(module, &builder, "rootle_enter_managed", Type::pointer(), &[]);
    let call = builder.call(function, &reentry.parameters());
    copy_passing(call, function);
    call.add_flag("noinline");
    support::call(module, &builder, "rootle_leave_managed", Type::void(), &[token]);
    support::return_result(&builder, call);
    reentry
}

fn copy_passing(holder: Value, function: Value) {
    for place in (0..function.parameters().len()).map(Place::Parameter).chain([Place::Result]) {
        for attribute in
            ["sret", "zeroext", "signext", "inreg", "nest", "alignstack", "swiftself", "swifterror"]
                .iter()
                .filter_map(|name| function.attribute(place, name))
        {
            holder.add_attribute(place, attribute);
        }
    }
}
