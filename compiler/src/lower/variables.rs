//! Marks the local variables that may hold references where their types show none.

use anyhow::Result;

use crate::analysis::call_graph::Safepoints;
use crate::analysis::hidden_references::{Ambiguity, HiddenReferences};
use crate::analysis::pointers::variable_type;
use crate::analysis::provenance::Provenance;
use crate::job::Job;
use crate::llvm::Opcode;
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
            .filter(|it| it.is(Opcode::Alloca) && !it.is_swift_error());
        for variable in function.parameters().into_iter().chain(allocas) {
            match variable_type(variable).map(|ty| hidden.ambiguity(variable, ty)) {
                None | Some(Ambiguity::None) => {}
                Some(Ambiguity::Rest) => markers::mark_variable(module, markers::EXPOSED, variable),
                Some(Ambiguity::All) => {
                    markers::mark_variable(module, markers::AMBIGUOUS, variable)
                }
            }
        }
    }
    Ok(())
}
