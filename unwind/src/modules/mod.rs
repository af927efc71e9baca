//! The code in this process, and where its CFI lies.

mod jit;
mod lookup;
mod mappings;
mod module;

use std::sync::{Arc, PoisonError, RwLock};

use findshlibs::{Segment as _, SharedLibrary, TargetSharedLibrary};

pub(crate) use jit::JitCode;
pub(crate) use mappings::{Mapping, code_is_at};
pub(crate) use module::Module;

/// Modules that have been found.
#[derive(Default)]
pub(crate) struct ModuleList(RwLock<Vec<Arc<Module>>>);

impl ModuleList {
    /// The modules that outlive this code: the program, the C library and our own.
    pub fn permanent() -> Self {
        let own_code = Self::permanent as *const () as usize;
        let mut modules = Vec::new();
        let mut is_program = true;
        TargetSharedLibrary::each(|library| {
            let addresses = |segment: &<TargetSharedLibrary<'_> as SharedLibrary>::Segment| {
                let start = segment.actual_virtual_memory_address(library).0;
                start..start + segment.len()
            };
            let loads = library
                .segments()
                .filter(|segment| segment.is_load())
                .map(|segment| addresses(&segment))
                .collect();
            let header = library
                .segments()
                .find(|segment| segment.name() == "GNU_EH_FRAME")
                .map(|segment| addresses(&segment));
            // SAFETY: the loader has mapped these segments, and the module is kept only if they stay.
            let module = unsafe { Module::new(library.virtual_memory_bias().0, loads, header) };
            let is_libc = std::path::Path::new(library.name())
                .file_name()
                .is_some_and(|name| name == "libc.so.6");
            if std::mem::take(&mut is_program) || is_libc || module.holds(own_code) {
                modules.push(Arc::new(module));
            }
        });
        Self(RwLock::new(modules))
    }

    pub fn find(&self, address: usize) -> Option<Arc<Module>> {
        self.0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .find(|module| module.holds(address))
            .cloned()
    }

    pub fn add(&self, module: Arc<Module>) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).push(module);
    }
}
