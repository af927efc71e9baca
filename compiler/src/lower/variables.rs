//! Marks the local variables that may hold references where their types show none.

use anyhow::Result;

use crate::analysis::call_graph::Safepoints;
use crate::analysis::hidden_references::{Ambiguity, HiddenReferences};
use crate::analysis::pointers::variable_type;
use crate::analysis::provenance::Provenance;
use crate::analysis::runs::is_wide_union;
use crate::job::Job;
use crate::llvm::Opcode;
use crate::remark::Topic;
use crate::{markers, strategy};

pub fn mark(job: &Job) -> Result<()> {
    let module = job.module;
    let hidden = HiddenReferences::new(module, &Provenance::new(module, job.options.whole_program));
    let safepoints = Safepoints::new(module);
    for function in
        strategy::statepoint_functions(module).into_iter().filter(|&it| safepoints.are_in(it))
    {
        let allocas = function
            .instructions()
            .into_iter()
            .filter(|it| it.is(Opcode::Alloca) && !it.is_swift_error())
            .filter(|it| it.metadata(markers::FRAME_OBJECT).is_none());
        for variable in function.parameters().into_iter().chain(allocas) {
            let Some(ty) = variable_type(variable) else { continue };
            let (marker, reason) = match hidden.ambiguity(variable, ty) {
                Ambiguity::None if ty.contains(&|it| is_wide_union(it, module.layout())) => {
                    (None, "it has a union")
                }
                Ambiguity::None => continue,
                Ambiguity::Rest => (
                    Some(markers::EXPOSED),
                    "it may be given references that its type does not declare",
                ),
                Ambiguity::All => (Some(markers::AMBIGUOUS), "it is used against its type"),
            };
            if !variable.is(Opcode::Alloca) || variable.metadata(markers::PIN_SLOT).is_none() {
                let bytes = module.layout().size(ty);
                let message = format_args!("a variable of {bytes} bytes is ambiguous: {reason}");
                job.remarks.add(Topic::Ambiguous, variable, message);
            }
            marker.into_iter().for_each(|it| markers::mark_variable(module, it, variable));
        }
    }
    Ok(())
}
