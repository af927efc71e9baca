//! Keeps `qsort` from holding references where no collection would update them.
//!
//! glibc merges through a buffer from `malloc`. If the comparison can collect, the call goes to
//! `sort.ll` instead, which leaves the elements in place until their order is known.

use anyhow::Result;

use crate::analysis::call_graph::Safepoints;
use crate::analysis::runs::WORD;
use crate::job::Job;
use crate::llvm::{Type, Value, ValueKind};
use crate::strategy::LEAF;
use crate::support;

pub fn redirect(job: &Job) -> Result<()> {
    let (module, safepoints) = (job.module, Safepoints::new(job.module));
    for (name, argument_count) in [("qsort", 4), ("qsort_r", 5)] {
        let library = module.function(name).filter(|function| function.is_declaration());
        for call in library.into_iter().flat_map(Value::callers) {
            let mut arguments = call.arguments();
            if arguments.len() != argument_count || call.is_used() {
                continue;
            }
            let (size, compare) = (arguments[2], arguments[3]);
            let has_no_words = size.integer().is_some_and(|size| size < WORD as i64);
            let cannot_collect = compare.kind() == ValueKind::Function
                && compare.is_exact_definition()
                && !safepoints.are_in(compare);
            if cannot_collect {
                // Nothing may stop the thread between the sort and its barrier.
                call.add_flag(LEAF);
            }
            if has_no_words || cannot_collect {
                continue;
            }
            let (pointer, word) = (Type::pointer(), Type::word());
            let parameters = [pointer, word, word, pointer, pointer];
            let sort = support::declare(module, "rootle.sort", Type::void(), &parameters);
            arguments.resize(parameters.len(), pointer.zero());
            let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
            let signature = Type::function(Type::void(), &types);
            call.similar_call(signature, sort, &arguments, &call.bundles());
            call.erase();
        }
    }
    Ok(())
}
