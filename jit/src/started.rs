//! Does for a linked object what the dynamic loader does for a library, and undoes it.

use std::ffi::{c_int, c_void};
use std::io::Write;
use std::ptr::null;

use anyhow::{Context, Result};
use rootle_compiler::{Manifest, Procedure};

use crate::debugger::Announcement;
use crate::object_file::Placed;
use crate::perf_map;
use crate::runtime::{RegisteredCode, blocking, rootle_register_unit, rootle_unregister_unit};
use crate::thread_locals::Slot;

unsafe extern "C" {
    fn __cxa_atexit(
        run: unsafe extern "C" fn(&Manifest),
        on: &Manifest,
        handle: &Manifest,
    ) -> c_int;
    fn __cxa_finalize(handle: *const c_void);
}

/// An object that the runtime and debuggers know.
pub struct Started {
    manifest: *const Manifest,
    _code: RegisteredCode,
    _announcement: Announcement,
    _slots: Vec<Slot>,
}

// SAFETY: the manifest is only read.
unsafe impl Send for Started {}

impl Started {
    /// Runs none of the object's code. [`construct`] comes next.
    ///
    /// # Safety
    /// The manifest must be that of `object`, which must stay linked until the result is stopped.
    pub unsafe fn new(object: &[u8], manifest: &Manifest) -> Result<Self> {
        let placed = blocking(|| Placed::new(object, &manifest.sections))?;
        // SAFETY: the caller's promise.
        let (code, variables) = unsafe {
            (
                RegisteredCode::new(placed.eh_frame.clone(), &placed.bytes),
                items(manifest.thread_locals),
            )
        };
        if perf_map::is_wanted()
            && let Err(error) = blocking(|| perf_map::append(&placed))
        {
            _ = writeln!(std::io::stderr(), "rootle: cannot write the map for perf: {error}");
        }
        Ok(Self {
            manifest,
            _code: code.context("the runtime refuses the module's CFI")?,
            _announcement: Announcement::new(placed.bytes),
            _slots: variables.filter_map(Slot::assign).collect(),
        })
    }

    /// Runs what the object has left to do at exit, and unregisters it.
    ///
    /// # Safety
    /// No other code of the object may be running, or run again.
    pub unsafe fn stop(self) {
        // SAFETY: the object is still linked.
        unsafe {
            __cxa_finalize(self.manifest.cast());
            rootle_unregister_unit((*self.manifest).unit);
        }
    }
}

/// Registers the roots, runs the constructors, and has the destructors run at exit if the object is not stopped first.
///
/// # Safety
/// The object must be [`Started`].
pub unsafe fn construct(manifest: &Manifest) {
    unsafe extern "C" fn destroy(manifest: &Manifest) {
        // SAFETY: the C library calls this once, and before the object is freed.
        unsafe { run(manifest.destructors) }
    }
    // SAFETY: the caller's promise.
    unsafe {
        if manifest.registers_unit == 0 {
            rootle_register_unit(manifest.unit, manifest.unit);
        }
        // Before any that the constructors register, so that it runs after those.
        if items(manifest.destructors).next().is_some() {
            __cxa_atexit(destroy, manifest, manifest);
        }
        run(manifest.constructors);
    }
}

/// # Safety
/// It must be a list of a started object's manifest.
unsafe fn run(procedures: *const Option<Procedure>) {
    let none = [null()];
    // SAFETY: the caller's promise.
    unsafe { items(procedures).for_each(|it| it(0, none.as_ptr(), none.as_ptr())) }
}

/// # Safety
/// The list must end with a null, and outlive the result.
unsafe fn items<T: Copy>(list: *const Option<T>) -> impl Iterator<Item = T> {
    // SAFETY: the caller's promise.
    (0..).map_while(move |index| unsafe { list.add(index).read() })
}
