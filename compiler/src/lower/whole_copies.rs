//! Keeps a long copy and its barrier together in a frame that has no stack map.
//!
//! Nothing tells such a frame's leaf calls from its safepoints, so a signal could stop the thread
//! inside `memcpy`. The copy moves to a function with no safepoint, under which none does.

use anyhow::Result;
use rootle_contract::barrier::LINE_BYTES;

use super::barrier_code::{Barrier, Destination};
use crate::analysis::callee::{Callee, LEAF};
use crate::analysis::writes::{self, Contents, Length, Write};
use crate::job::Job;
use crate::llvm::{Builder, Module, Opcode, Type, Value};
use crate::options::Lowering;
use crate::{strategy, support};

pub fn outline(job: &Job) -> Result<()> {
    let has_no_map = |function: &Value| {
        !strategy::uses_statepoints(*function)
            || strategy::lowering(*function) == Lowering::Ambiguous
    };
    let functions = strategy::managed_functions(job.module).into_iter().filter(has_no_map);
    for call in
        functions.flat_map(Value::calls).filter(|&call| is_long_copy(call)).collect::<Vec<_>>()
    {
        let outlined = Builder::before(call).call(define(job.module, call), &call.arguments());
        outlined.add_flag(LEAF);
        call.replace_with(outlined);
    }
    Ok(())
}

/// A short one makes no call.
fn is_long_copy(call: Value) -> bool {
    let is_short = |write: &Write| match write.contents {
        Contents::Range(Length::Argument(index), _) => {
            call.callee().is_intrinsic()
                && call.operand(index).integer().is_some_and(|bytes| bytes <= LINE_BYTES as i64 / 2)
        }
        _ => false,
    };
    call.is(Opcode::Call)
        && Callee::of(call) == Callee::Leaf
        && writes::copies(call).is_some_and(|writes| !writes.iter().all(is_short))
}

fn define(module: &Module, call: Value) -> Value {
    let arguments = call.arguments();
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let signature = Type::function(call.ty(), &types);
    let (function, builder) =
        support::new_function(module, "rootle.copy", signature, Some(call.function()));
    let copy = builder.copy_of(call);
    copy.forget_source_line();
    copy.add_flag(LEAF);
    copy.set_metadata("DIAssignID", None);
    for (index, parameter) in function.parameters().into_iter().enumerate() {
        if !arguments[index].is_constant() {
            copy.set_operand(index, parameter);
        }
    }
    for write in writes::copies(copy).unwrap_or_default() {
        Barrier { module, builder: &builder, instruction: copy }.add(write, Destination::Anywhere);
    }
    support::return_result(&builder, copy);
    function
}
