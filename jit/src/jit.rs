//! One module's way from IR to running code, and out again.
//!
//! No lock is held while a module's code runs, so its constructors and destructors may use the JIT.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use anyhow::{Result, anyhow, ensure};
use rootle_compiler::resident::Request;
use rootle_compiler::{Linker, Llvm, Loading, Manifest};

use crate::compiler_process::CompilerProcess;
use crate::last_error::LastError;
use crate::modules::{Modules, Ticket};
use crate::runtime::{Lock, blocking};
use crate::started::{self, Started};
use crate::{process_symbols, static_tls, thread_locals};

/// Compiled first, so that bad flags show at once, and LLVM has set itself up for the first module.
const SAMPLE: &[u8] = b"
declare ptr addrspace(1) @rootle_alloc(i64, i64)
define weak void @sample(ptr addrspace(1) %slot) {
  %new = call ptr addrspace(1) @rootle_alloc(i64 8, i64 1)
  store ptr addrspace(1) %new, ptr addrspace(1) %slot
  ret void
}";

/// The JIT of each module, in the whole process.
static OWNERS: Lock<BTreeMap<Ticket, Arc<Jit>>> = Lock::new(BTreeMap::new());

pub struct Jit {
    this: Weak<Self>,
    compiler: Lock<CompilerProcess>,
    /// Or why there is none, which does not matter to a host with a linker of its own.
    linker: Lock<Result<Linker, String>>,
    /// Taken after the linker.
    modules: Lock<Modules>,
    pub last_error: LastError,
}

impl Jit {
    pub fn new(flags: Vec<CString>) -> Result<Arc<Self>> {
        let (compiler, greeting) = blocking(|| {
            process_symbols::share_runtime()?;
            CompilerProcess::start(flags)
        })?;
        greeting.libraries.iter().try_for_each(|name| process_symbols::load_library(name))?;
        // The first may need a newer C++ library than the host has loaded.
        let linker = blocking(|| {
            let other = |error| Linker::new(&Llvm::find(None)?).map_err(|_| anyhow!("{error}"));
            Linker::new(&greeting.llvm).or_else(other).map_err(|error| error.to_string())
        });
        let has_linker = linker.is_ok();
        let jit = Arc::new_cyclic(|this| Self {
            this: this.clone(),
            compiler: Lock::new(compiler),
            linker: Lock::new(linker),
            modules: Lock::default(),
            last_error: LastError::new(),
        });
        let (ticket, object) = jit.compile(SAMPLE, None)?;
        if has_linker {
            jit.linker.with(|linker| jit.link(linker, ticket, object).map(drop))?;
            jit.modules.with(|modules| modules.remove(ticket).map(drop));
        }
        Ok(jit)
    }

    pub fn add(&self, ir: &[u8]) -> Result<Ticket> {
        let (ticket, object) = self.compile(ir, None)?;
        // The next module may share this one's thread-local variables, which need their slots first.
        let manifest = self.linker.with(|linker| {
            let manifest = self.link(linker, ticket, object)?;
            // SAFETY: it is the manifest of the object that has just been linked.
            unsafe { self.register(ticket, &*manifest) };
            anyhow::Ok(manifest)
        })?;
        self.own(ticket);
        // SAFETY: the object has just been registered.
        unsafe { started::construct(&*manifest) };
        self.modules.with(|modules| modules.get(ticket).map(|module| module.constructing = None));
        Ok(ticket)
    }

    /// The object stays in place until it is started or removed.
    pub fn compile_for_host(&self, ir: &[u8], start: &str) -> Result<(Ticket, *const [u8])> {
        ensure!(!start.is_empty(), "the start function's name is empty");
        let (ticket, object) = self.compile(ir, Some(start))?;
        let place = std::ptr::from_ref(&object[..]);
        self.modules.with(|modules| modules.add_unlinked(ticket, object));
        self.own(ticket);
        Ok((ticket, place))
    }

    pub fn define(&self, name: &CStr, address: usize) -> Result<()> {
        self.modules.with(|modules| modules.define(name, address))
    }

    pub fn look_up(&self, name: &CStr) -> Result<usize> {
        self.modules.with(|modules| modules.look_up(name))
    }

    /// # Safety
    /// As for [`remove`], for every module.
    pub unsafe fn end(self: Arc<Self>) {
        for ticket in self.modules.with(|modules| modules.tickets()).into_iter().rev() {
            // SAFETY: the caller's promise.
            unsafe { remove(ticket) };
        }
        blocking(|| drop(self));
    }

    fn compile(&self, ir: &[u8], start_name: Option<&str>) -> Result<(Ticket, Vec<u8>)> {
        static LAST_TICKET: AtomicU64 = AtomicU64::new(0);
        // Relaxed: the numbers need only differ.
        let ticket = LAST_TICKET.fetch_add(1, Relaxed) + 1;
        let loading = Loading {
            start: start_name.map(str::to_owned),
            loader: start as *const () as u64,
            ticket,
            thread_local_address: thread_locals::address as *const () as u64,
        };
        // A C string's length is often given with its end. Bitcode ends in zeros of its own.
        let is_text = str::from_utf8(ir).is_ok();
        let ir = ir.strip_suffix(b"\0").filter(|_| is_text).unwrap_or(ir);
        let object = self.compiler.with(|compiler| {
            let (ir, name) = (ir.to_vec(), "module".to_owned());
            static_tls::bind(&compiler.compile(Request { ir, name, loading, is_suspect: false })?)
        })?;
        Ok((Ticket(ticket), object))
    }

    fn link(
        &self,
        linker: &mut Result<Linker, String>,
        ticket: Ticket,
        object: Vec<u8>,
    ) -> Result<*const Manifest> {
        let linker = linker.as_mut().map_err(|message| anyhow!("{message}"))?;
        let manifest = self.modules.with(|modules| modules.link(ticket, object, linker))?;
        Ok(std::ptr::with_exposed_provenance(manifest))
    }

    /// Returns false if that has been done already.
    ///
    /// # Safety
    /// The manifest must be that of the module's object, which is removed before it is freed.
    unsafe fn register(&self, ticket: Ticket, manifest: &Manifest) -> bool {
        let Some(object) = self.modules.with(|modules| modules.get(ticket)?.object.take()) else {
            return false;
        };
        // SAFETY: the caller's promise.
        let started = unsafe { Started::new(&object, manifest) }.unwrap_or_else(|error| {
            // Its code would lose roots, and a start function has no way to say so.
            _ = writeln!(std::io::stderr(), "rootle: cannot start a module of the JIT: {error:#}");
            std::process::abort()
        });
        self.modules.with(|modules| modules.get(ticket).map(|it| it.started = Some(started)));
        true
    }

    fn own(&self, ticket: Ticket) {
        OWNERS.with(|owners| owners.extend(self.this.upgrade().map(|jit| (ticket, jit))));
    }
}

/// Stops and frees a module, or leaves that to the removal of the last one that is linked to it.
///
/// # Safety
/// Its code must not be running or be run again, except by such modules.
pub unsafe fn remove(ticket: Ticket) {
    let Some(jit) = OWNERS.with(|owners| owners.remove(&ticket)) else { return };
    let mut unused = Vec::from_iter(jit.modules.with(|modules| modules.remove(ticket)));
    while let Some(mut module) = unused.pop() {
        if let Some(started) = module.started.take() {
            // SAFETY: the caller's promise, and no module is linked to this one.
            unsafe { started.stop() };
        }
        unused.extend(jit.modules.with(|modules| modules.release(module)));
    }
}

/// What the start function calls, in an object that the host has linked. Only the first call counts.
unsafe extern "C" fn start(ticket: Ticket, manifest: &Manifest) {
    let jit = OWNERS.with(|owners| owners.get(&ticket).cloned());
    // SAFETY: the object gave its own manifest, and the host removes it before it frees it.
    unsafe {
        if jit.is_some_and(|jit| jit.register(ticket, manifest)) {
            started::construct(manifest);
        }
    }
}
