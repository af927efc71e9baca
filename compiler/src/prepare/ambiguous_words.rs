//! In a module that has objects with ambiguous words, any number that is stored may be a reference.
//!
//! Other modules pay nothing. They tell the runtime whether they store numbers without a barrier,
//! and if so it reads all ambiguous words in every collection.

use anyhow::Result;

use crate::analysis::ambiguous_words::{AWARE, may_store_address};
use crate::analysis::type_tags;
use crate::job::Job;
use crate::llvm::{Module, Opcode, Value};

const SOURCES: [&str; 2] = ["rootle_alloc_ambiguous", "rootle_layout_with_ambiguous"];

pub fn mark_functions(job: &Job) -> Result<()> {
    let is_used = |name: &&str| job.module.function(name).is_some_and(Value::is_used);
    if job.options.ambiguous_words || SOURCES.iter().any(is_used) {
        job.module.definitions().into_iter().for_each(|function| function.add_flag(AWARE));
    }
    Ok(())
}

/// Whether each store that may put an address in an ambiguous word will get a barrier.
pub fn numbers_have_barriers(module: &Module) -> bool {
    let mut unaware = module.definitions().into_iter().filter(|it| !it.has_flag(AWARE));
    !unaware.any(|function| {
        function.instructions().into_iter().any(|instruction| {
            may_store_address(instruction)
                || instruction.is_call() && type_tags::copies_only_numbers(instruction)
        })
    })
}

/// Once the optimiser is done with them, drops the type tags that would prove such a word to be a
/// number. Stores to other memory keep theirs, so an integer there is still no root.
pub fn drop_type_tags(job: &Job) -> Result<()> {
    let aware = job.module.definitions().into_iter().filter(|it| it.has_flag(AWARE));
    for instruction in aware.flat_map(Value::instructions) {
        let is_on_object = instruction.is_call()
            || instruction.memory_access().is_some_and(|(address, _)| address.ty().is_reference());
        if is_on_object || instruction.is(Opcode::Load) {
            if instruction.metadata("tbaa").is_some_and(type_tags::is_number) {
                instruction.set_metadata("tbaa", None);
            }
            instruction.set_metadata("tbaa.struct", None);
        }
    }
    Ok(())
}
