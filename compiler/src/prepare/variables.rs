//! Keeps local variables from turning references into integers when they are promoted to registers.

use anyhow::Result;

use super::copies::{is_word_of_data, reinterpret};
use super::undeclared_words::COPIED;
use crate::analysis::callee::Callee;
use crate::analysis::cfg::Cfg;
use crate::analysis::hidden_references::is_used_against_its_type;
use crate::analysis::pointers::{accesses, derivations, origin_and_offset, variable_type};
use crate::analysis::runs::{Run, WORD, is_wide_union, runs_of};
use crate::analysis::type_tags;
use crate::job::Job;
use crate::llvm::{Builder, Module, Opcode, Type, Value};
use crate::{markers, strategy};

pub fn protect(job: &Job) -> Result<()> {
    for function in strategy::statepoint_functions(job.module) {
        protect_in(job.module, function, job.keeps_variables);
    }
    Ok(())
}

fn protect_in(module: &Module, function: Value, keeps_all: bool) {
    let layout = module.layout();
    let instructions = function.instructions();
    let mut may_stop = None;
    for &alloca in
        &instructions.iter().copied().filter(|value| value.is(Opcode::Alloca)).collect::<Vec<_>>()
    {
        let ty = variable_type(alloca).expect("an alloca is a variable");
        let has_union = ty.contains(&|part| is_wide_union(part, layout));
        if ty.holds_references() {
            let runs = runs_of(ty, layout);
            accesses(alloca).into_iter().for_each(|access| retype_access(module, access, &runs));
        }
        let is_mixed = ty.holds_references() && is_used_against_its_type(alloca, ty, layout);
        if (has_union || is_mixed) && *may_stop.get_or_insert_with(|| has_call_or_loop(function)) {
            keep_current(module, if is_mixed { markers::AMBIGUOUS } else { markers::KEEP }, alloca);
        } else if keeps_all && !alloca.is_swift_error() {
            markers::mark_variable(module, markers::KEEP, alloca);
        }
    }
    function.instructions().into_iter().for_each(retype_copied_pointer);
}

fn has_call_or_loop(function: Value) -> bool {
    function.calls().into_iter().any(|call| Callee::of(call) != Callee::Leaf)
        || !Cfg::new(function).repeated_blocks().is_empty()
}

/// A copy of an ambiguous word in a register stays valid only while the variable pins its object.
pub fn keep_current(module: &Module, marker: &str, variable: Value) {
    markers::mark_variable(module, marker, variable);
    for access in accesses(variable).into_iter().filter(|access| access.is(Opcode::Store)) {
        access.set_volatile();
    }
    for pointer in derivations(variable) {
        for copy in pointer
            .users()
            .into_iter()
            .filter(|user| is_fill_or_copy(*user) && user.operand(0) == pointer)
        {
            copy.set_operand(3, Type::int(1).constant(1));
        }
    }
}

fn is_fill_or_copy(call: Value) -> bool {
    call.callee_name().starts_with("llvm.mem") && call.operand(3).ty() == Type::int(1)
}

/// clang moves references as integers for atomic operations, and to pass small structs on AArch64.
/// Such accesses to a variable's references become typed ones, with casts.
fn retype_access(module: &Module, access: Value, runs: &[Run]) {
    let layout = module.layout();
    let Some((address, value)) = access.memory_access().filter(|_| !access.is_atomic()) else {
        return;
    };
    let (_, Some(start @ 0..)) = origin_and_offset(address, layout) else { return };
    let ty = value.ty();
    if layout.store_size(ty) > 2 * WORD {
        return;
    }
    let members = if ty.is_aggregate() { ty.members() } else { vec![ty] };
    let offset = |index| if ty.is_aggregate() { layout.offset(ty, index) } else { 0 };
    let is_disguised = |index: usize| {
        let word = start as u64 + offset(index);
        is_word_of_data(members[index], layout)
            && runs
                .iter()
                .any(|run| run.is_exact() && run.words_within(word, WORD).any(|at| at == word))
    };
    if !(0..members.len()).any(is_disguised) {
        return;
    }
    let builder = Builder::before(access);
    let mut loaded = Vec::new();
    for (index, &member) in members.iter().enumerate() {
        let (held, field) = (
            if is_disguised(index) { Type::reference() } else { member },
            builder.field(address, offset(index)),
        );
        let new = if access.is(Opcode::Load) {
            let load = builder.load(held, field);
            let bits =
                if held == member { load } else { markers::disguise(module, &builder, load) };
            loaded.push(builder.cast(Opcode::BitCast, bits, member));
            load
        } else {
            builder.store(
                reinterpret(
                    &builder,
                    if ty.is_aggregate() { builder.extract(value, index) } else { value },
                    held,
                ),
                field,
            )
        };
        new.set_alignment(new.alignment().min(access.alignment()));
        if access.is_volatile() {
            new.set_volatile();
        }
    }
    if access.is(Opcode::Load) {
        access.replace_uses_with(if ty.is_aggregate() {
            builder.aggregate(ty, loaded)
        } else {
            loaded[0]
        });
    }
    access.erase();
}

/// In IR that was already optimised, a copied pointer may be an integer load with a pointer's tag.
/// Held as a reference it is right either way, since a pointer outside the heap is left alone.
fn retype_copied_pointer(load: Value) {
    let is_stored = |user: &Value| user.is(Opcode::Store) && user.operand(0) == load;
    if load.is(Opcode::Load)
        && load.ty() == Type::word()
        && load.operand(0).ty().is_reference()
        && !load.is_atomic()
        && !load.is_volatile()
        && load.metadata("tbaa").is_some_and(type_tags::is_pointer)
        && load.users().iter().all(is_stored)
    {
        let typed = Builder::before(load).load(Type::reference(), load.operand(0));
        typed.set_alignment(load.alignment());
        for store in load.users() {
            store.set_operand(0, typed);
            store.mark(COPIED);
        }
    }
}
