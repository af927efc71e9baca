//! Runs LLVM's statepoint rewrite on the functions that are to have it.

use anyhow::Result;

use crate::job::Job;
use crate::llvm::Place;
use crate::options::Lowering;
use crate::{markers, strategy};

/// Once relocations are explicit, no pass can lose a root. These fold the inlined fast paths and casts.
const CLEAN_UP: &str = "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg)";

pub fn run(job: &Job) -> Result<()> {
    let others = strategy::lowered_by(job.module, |lowering| lowering != Lowering::Statepoints);
    others.iter().for_each(|function| function.set_gc(None));
    job.run_llvm("rewrite-statepoints-for-gc")?;
    markers::restore_casts(job.module);
    if job.options.level != '0' {
        // Nothing tells LLVM that their calls move objects, so it must not rearrange them.
        let guarded: Vec<_> = others.into_iter().filter(|it| !it.has_flag("optnone")).collect();
        guarded.iter().for_each(|function| function.add_flag("optnone"));
        job.run_llvm(CLEAN_UP)?;
        guarded.iter().for_each(|function| function.remove_attribute(Place::Function, "optnone"));
    }
    markers::take_marked(job.module, markers::KEEP);
    Ok(())
}
