//! Everything that a walk reads: code, CFI, stack maps and a stack.

use rootle_stackmap::Walker;
use rootle_stackmap::unwind::cfi::CfiError;

use crate::layout::Layout;
use crate::recipe::{Machine, Recipe};
use crate::stack::Stack;
use crate::{cfi, maps};

pub struct Process {
    pub machine: Machine,
    pub layouts: Vec<Layout>,
    pub eh_frame: Vec<u8>,
    pub stack_maps: Vec<u8>,
    pub stack: Stack,
    _code: Vec<u8>,
}

impl Process {
    pub fn new(recipe: &Recipe) -> Self {
        let machine = recipe.machine;
        let functions = || recipe.functions.iter();
        let layouts: Vec<_> = functions().map(|function| Layout::new(machine, function)).collect();
        let bodies: Vec<_> = functions().map(|function| cfi::code(machine, function)).collect();
        let code = bodies.concat();
        let mut end = code.as_ptr().expose_provenance();
        let addresses = bodies.iter().map(|body| {
            end += body.len();
            end - body.len()..end
        });
        let addresses: Vec<_> = addresses.collect();
        Self {
            machine,
            eh_frame: cfi::eh_frame(recipe, &layouts, &addresses),
            stack_maps: maps::section(recipe, &layouts, &addresses),
            stack: Stack::new(recipe, &layouts, &addresses),
            layouts,
            _code: code,
        }
    }

    /// # Safety
    /// The result must not be used after the tables have changed or gone.
    pub unsafe fn walker(&self) -> Result<Walker, CfiError> {
        let mut walker = Walker::isolated(self.machine.architecture());
        // SAFETY: the caller's promise.
        unsafe {
            walker.register_eh_frame(&raw const *self.eh_frame)?;
            walker.register_section(&raw const *self.stack_maps);
        }
        Ok(walker)
    }
}
