//! Registering code: units from `rootle cc`, and what a JIT makes.

use std::ffi::CStr;
use std::sync::atomic::Ordering::Relaxed;

use rootle_contract::run::RunSpec;
use rootle_contract::unit::UnitSpec;

use crate::code::{Code, JitCode, Place, Run, Unit};
use crate::linux::errno::keeping_errno;
use crate::linux::{exit, loader, module};
use crate::process::Runtime;
use crate::thread::Thread;

impl Runtime {
    /// Adds a compiled object.
    ///
    /// # Safety
    /// Its maps and variables must stay mapped until it is unregistered. `runs` must give this
    /// thread's addresses of thread-local variables.
    pub unsafe fn register_unit(&self, key: usize, spec: &UnitSpec, runs: &[RunSpec]) {
        let thread = Thread::current();
        // C promises that errno is zero when `main` begins.
        keeping_errno(|| {
            thread.in_runtime(|| {
                let unit = Unit::new(spec, runs, thread.address());
                self.has_shadow_stacks.fetch_or(!unit.chains.is_empty(), Relaxed);
                // SAFETY: the caller's promise.
                unsafe { self.code().write().add_unit(key, unit) };
                self.find_new_modules();
                self.code().write().add_section_of(key);
            });
        });
    }

    /// Removes a compiled object, if its module is about to be unmapped.
    pub fn unregister_unit(&self, key: usize) {
        Thread::current().in_runtime(|| {
            // At exit the loader unmaps nothing, but a JIT still may.
            let stays = exit::is_under_way() && module::is_in_module(key);
            if !stays && !self.loader.landmarks().program.contains(&key) {
                self.profiler().inspect(|it| it.before_unloading());
                let mut code = self.code().write();
                code.remove_unit(key);
                self.locals.write().forget_unit(key);
            }
        });
    }

    /// Makes roots of the calling thread's copies of a unit's variables in dynamic TLS.
    ///
    /// # Safety
    /// They must stay mapped until the thread ends or the unit is unregistered.
    pub unsafe fn register_thread_roots(&self, unit: usize, runs: &[RunSpec]) {
        let thread = Thread::current();
        let runs = runs.iter().map(|spec| Run::decode(spec, Place::Fixed));
        keeping_errno(|| thread.in_runtime(|| self.locals.write().add_runs(thread, unit, runs)));
    }

    /// Returns a number for the code, never zero, or what is wrong with it.
    ///
    /// # Safety
    /// Both sections and the code must stay mapped until it is unregistered.
    pub unsafe fn register_jit_code(&self, jit: JitCode) -> Result<usize, String> {
        // SAFETY: the caller's promise.
        Thread::current().in_runtime(|| unsafe { self.code().write().add_jit(jit) })
    }

    /// Has backtraces name the code by an ELF object, or says what is wrong.
    pub fn name_jit_code(&self, number: usize, object: &[u8]) -> Result<(), String> {
        Thread::current().in_runtime(|| self.code().write().name_jit(number, object))
    }

    /// The address that an import of `name` would lead to, once wrapped. Zero if there is none.
    pub fn find_symbol(&self, name: &CStr) -> usize {
        Thread::current().in_runtime(|| self.find_new_modules());
        let address = loader::find_symbol(name);
        let wrapper =
            self.bindings.get().and_then(|it| it.replacement_for(name.to_bytes(), address));
        wrapper.unwrap_or(address)
    }

    /// Returns false if there is no such code.
    pub fn unregister_jit_code(&self, number: usize) -> bool {
        Thread::current().in_runtime(|| {
            self.profiler().inspect(|it| it.before_unloading());
            self.profiler().inspect(|it| it.after_unloading(None));
            self.code().write().remove_jit(number)
        })
    }

    /// Runs `action` in the runtime, with all the code that is loaded now.
    pub fn with_code<R>(&self, action: impl FnOnce(&Code) -> R) -> R {
        Thread::current().in_runtime(|| {
            self.find_new_modules();
            action(&self.code().read())
        })
    }
}
