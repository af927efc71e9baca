//! Keeps each thread's chain of shadow-stack frames right.

use anyhow::Result;

use crate::analysis::callee::returns_twice;
use crate::job::Job;
use crate::llvm::{Builder, Linkage, Value};
use crate::markers;
use crate::strategy::CHAIN;

/// The chain that the runtime defines.
const SHARED: &str = "rootle_shadow_chain";

/// `longjmp` skips the exits of shadow-stack frames, so the chain is put back when `setjmp` returns.
pub fn restore_after_jumps(job: &Job) -> Result<()> {
    let Some(chain) = job.module.global(CHAIN) else { return Ok(()) };
    let calls = job.module.definitions().into_iter().flat_map(Value::calls);
    for call in calls.filter(|&call| returns_twice(call)) {
        let (slot, before) =
            (markers::new_slot(call.function(), chain.value_type()), Builder::before(call));
        before.store(before.load(chain.value_type(), chain), slot).set_volatile();
        let after = Builder::after(call.with_own_normal_edge());
        let saved = after.load(chain.value_type(), slot);
        saved.set_volatile();
        after.store(saved, chain);
    }
    Ok(())
}

/// A chain of a library's own would put all its thread-local data in static TLS. LLVM knows the
/// chain only by its own name, and defines it if it is a declaration, so the assembler renames it.
pub fn use_the_runtimes(job: &Job) -> Result<()> {
    if let Some(chain) = job.module.global(CHAIN) {
        chain.leave_comdat();
        chain.set_linkage(Linkage::AVAILABLE_EXTERNALLY);
        job.module.add_assembly(&format!(".type {SHARED}, STT_TLS\n.set {CHAIN}, {SHARED}"));
    }
    Ok(())
}
