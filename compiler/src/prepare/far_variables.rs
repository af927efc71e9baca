//! Lets a variable that stays in memory for a debugger hold a pointer far outside its object.
//!
//! A root in memory has no base, so such a variable gets a hidden twin, which pins its base.

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::analysis::cfg::Cfg;
use crate::analysis::pointers::origin_and_offset;
use crate::derivation::{build_bases, derived_through, passes_references};
use crate::job::Job;
use crate::llvm::{Builder, Layout, Module, Opcode, Type, Value};
use crate::{markers, strategy};

pub fn pin_bases(job: &Job) -> Result<()> {
    if job.keeps_variables {
        strategy::statepoint_functions(job.module)
            .into_iter()
            .for_each(|it| pin_in(job.module, it));
    }
    Ok(())
}

fn pin_in(module: &Module, function: Value) {
    let variables = far_variables(function, module.layout());
    let mut stores = Vec::new();
    for variable in variables {
        let (users, twin) =
            (variable.users(), markers::new_pin_slot(module, function, Type::reference()));
        markers::mark_variable(module, markers::AMBIGUOUS, variable);
        stores
            .extend(users.iter().filter(|user| user.is(Opcode::Store)).map(|&store| (store, twin)));
        for load in users.into_iter().filter(|user| user.is(Opcode::Load)) {
            let (readers, builder) = (load.users(), Builder::after(load));
            let base = builder.load(load.ty(), twin);
            let distance =
                builder.binary(Opcode::Sub, builder.address(load), builder.address(base));
            let derived = builder.offset(base, distance);
            readers.into_iter().for_each(|reader| reader.replace_operand(load, derived));
        }
    }
    let instructions = Cfg::new(function).instructions();
    let stored: Vec<_> = stores.iter().map(|(store, _)| store.operand(0)).collect();
    let bases = build_bases(&instructions, &derived_through(&instructions, passes_on), &stored);
    for ((store, twin), pointer) in stores.into_iter().zip(stored) {
        Builder::before(store).store(bases.get(&pointer).copied().unwrap_or(pointer), twin);
    }
}

/// The variables of one reference, used only by loads and stores, that may be given such a pointer.
fn far_variables(function: Value, layout: Layout) -> Vec<Value> {
    let is_simple = |variable: Value| {
        let is_whole = |user: &Value| {
            markers::only_marks(*user)
                || (user
                    .memory_access()
                    .is_some_and(|(at, held)| at == variable && held.ty().is_reference())
                    && !user.is_atomic())
        };
        variable.is(Opcode::Alloca)
            && variable.allocated_type().is_reference()
            && variable.users().iter().all(is_whole)
    };
    // A field's address is not far.
    let may_leave = |gep: &Value| {
        gep.is(Opcode::Gep)
            && gep.ty().is_reference()
            && !(gep.is_in_bounds()
                && origin_and_offset(*gep, layout).1.is_some_and(|offset| offset >= 0))
    };
    let mut pending: Vec<_> = function.instructions().into_iter().filter(may_leave).collect();
    let (mut seen, mut variables) = (FxHashSet::default(), Vec::new());
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            match user.opcode() {
                opcode
                    if (opcode == Opcode::Gep || passes_on(user))
                        && user.ty().holds_references()
                        && seen.insert(user) =>
                {
                    pending.push(user)
                }
                Opcode::Store
                    if user.operand(0) == pointer
                        && seen.insert(user.operand(1))
                        && is_simple(user.operand(1)) =>
                {
                    variables.push(user.operand(1));
                    pending.extend(
                        user.operand(1).users().into_iter().filter(|it| it.is(Opcode::Load)),
                    );
                }
                _ => {}
            }
        }
    }
    variables
}

/// Aggregates have not been split yet.
fn passes_on(value: Value) -> bool {
    use Opcode::*;
    passes_references(value)
        || (matches!(value.opcode(), InsertValue | ExtractValue | Phi | Select | Freeze)
            && value.ty().holds_references())
}
