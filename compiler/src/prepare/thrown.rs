//! Tells the runtime of the references in a C++ exception as it is thrown.
//!
//! Stores by managed code do that anyway, but the constructor may be foreign.

use anyhow::Result;

use crate::job::Job;
use crate::llvm::Builder;
use crate::support;

pub fn report(job: &Job) -> Result<()> {
    for exception in job.module.calls_of("__cxa_allocate_exception") {
        let [bytes] = exception.arguments()[..] else { continue };
        for throw in exception.users().into_iter().filter(|it| it.callee_name() == "__cxa_throw") {
            support::remember_range(job.module, &Builder::before(throw), exception, bytes);
        }
    }
    Ok(())
}
