//! Makes a module fit for a JIT's linker, which does less than the system's linker and loader do.

mod at_exit;
mod far_symbols;
mod start;
mod thread_locals;
mod uses;

use anyhow::Result;
use rootle_contract::stack_maps::{START_SYMBOL, STOP_SYMBOL};

use crate::job::Job;
use crate::llvm::{Linkage, Module, Type};
use crate::options::Loading;

pub fn make(job: &Job) -> Result<()> {
    let (module, Some(loading)) = (job.module, &job.options.loading) else { return Ok(()) };
    // These would be the bounds of the host's own maps.
    for bound in [START_SYMBOL, STOP_SYMBOL].into_iter().filter_map(|name| module.global(name)) {
        bound.replace_uses_with(Type::pointer().zero());
        bound.delete_global();
    }
    call_slow_paths_directly(module);
    keep_support_private(module, loading);
    let variables = thread_locals::emulate(module, loading)?;
    let manifest = start::define(module, loading, &variables)?;
    at_exit::define(module, manifest);
    far_symbols::reach_through_table(module)?;
    for function in module.definitions() {
        function.leave_comdat();
        function.set_section(".text");
    }
    for variable in module.globals() {
        variable.leave_comdat();
        if variable.linkage() == Linkage::COMMON {
            variable.set_linkage(Linkage::WEAK);
        }
    }
    Ok(())
}

/// Each `rootle.X_slow` only jumps to `rootle_X_slow` past the lazy binder, and a JIT has none.
fn call_slow_paths_directly(module: &Module) {
    for jump in module.definitions().into_iter().filter(|function| function.has_flag("naked")) {
        let name = jump.name();
        if let Some(path) = name.strip_prefix("rootle.").filter(|path| path.ends_with("_slow")) {
            let name = format!("rootle_{path}");
            let declare = || module.add_function(&name, jump.value_type());
            jump.replace_uses_with(module.function(&name).unwrap_or_else(declare));
            jump.set_linkage(Linkage::AVAILABLE_EXTERNALLY);
        }
    }
}

/// A module that shared these with another could not be freed before it.
fn keep_support_private(module: &Module, loading: &Loading) {
    let personalities: Vec<_> =
        module.definitions().into_iter().filter_map(|function| function.personality()).collect();
    for global in module.functions().into_iter().chain(module.globals()) {
        let name = global.name();
        let is_emitted =
            !global.is_declaration() && global.linkage() != Linkage::AVAILABLE_EXTERNALLY;
        if name.starts_with("rootle.") && is_emitted {
            global.set_linkage(Linkage::INTERNAL);
            // The code generator names a weak variable after each personality.
            if personalities.contains(&global) {
                global.set_name(&format!("{name}.{}", loading.ticket));
            }
        }
    }
}
