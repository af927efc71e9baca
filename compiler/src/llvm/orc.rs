//! Links objects into this process, with ORC. Each signature is that of `llvm-c/Orc.h` or `LLJIT.h`.
//!
//! Each object gets a `JITDylib` of its own, which holds its imports as absolute symbols. So the
//! caller alone decides what a name means, and may give it another meaning for the next object.
#![allow(non_snake_case)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context as _, Result, anyhow, bail};

use super::Llvm;
use super::api::{self, Buffer, LLVMCreateMemoryBufferWithMemoryRangeCopy, c_string};
use super::machine::initialize_backend;

/// The C API can empty a `JITDylib`, but frees it only with its session. So a session takes this
/// many objects, and ends with the last of them.
const OBJECTS_PER_SESSION: usize = 32;

const EXPORTED: u8 = 1;
const STATIC_LOOKUP: u32 = 0;
const MATCH_ALL_SYMBOLS: u32 = 1;
const REQUIRED_SYMBOL: u32 = 0;

type Handle = *mut c_void;

/// `LLVMOrcCSymbolMapPair`.
#[repr(C)]
struct Symbol {
    name: Handle,
    address: u64,
    flags: [u8; 2],
}

/// `LLVMOrcCJITDylibSearchOrderElement`, and `LLVMOrcCLookupSetElement`.
#[repr(C)]
struct Flagged(Handle, u32);

type Found = unsafe extern "C" fn(Handle, *const Symbol, usize, *mut c_void);

macro_rules! functions {
    ($(fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        #[derive(Clone, Copy)]
        struct Functions {
            $($name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Functions {
            fn find() -> Result<Self> {
                // SAFETY: the types are those of LLVM's headers.
                Ok(unsafe { Self { $($name: api::optional_function(stringify!($name))?,)* } })
            }
        }
    };
}

functions! {
    fn LLVMGetErrorMessage(Handle) -> *mut c_char;
    fn LLVMDisposeErrorMessage(*mut c_char);
    fn LLVMOrcCreateLLJIT(*mut Handle, Handle) -> Handle;
    fn LLVMOrcDisposeLLJIT(Handle) -> Handle;
    fn LLVMOrcLLJITGetExecutionSession(Handle) -> Handle;
    fn LLVMOrcLLJITAddObjectFile(Handle, Handle, Buffer) -> Handle;
    fn LLVMOrcExecutionSessionSetErrorReporter(Handle, unsafe extern "C" fn(*mut c_void, Handle), *mut c_void);
    fn LLVMOrcExecutionSessionCreateBareJITDylib(Handle, *const c_char) -> Handle;
    fn LLVMOrcExecutionSessionIntern(Handle, *const c_char) -> Handle;
    fn LLVMOrcExecutionSessionLookup(Handle, u32, *const Flagged, usize, *const Flagged, usize, Found, *mut c_void);
    fn LLVMOrcSymbolStringPoolEntryStr(Handle) -> *const c_char;
    fn LLVMOrcAbsoluteSymbols(*const Symbol, usize) -> Handle;
    fn LLVMOrcJITDylibDefine(Handle, Handle) -> Handle;
    fn LLVMOrcJITDylibClear(Handle) -> Handle;
    fn LLVMOrcDisposeMaterializationUnit(Handle);
}

impl Functions {
    /// # Safety
    /// `error` must be null, or an error that is not used again.
    unsafe fn check(&self, error: Handle) -> Result<()> {
        if error.is_null() {
            return Ok(());
        }
        // SAFETY: the caller's promise, and the message is copied before it is freed.
        unsafe {
            let message = (self.LLVMGetErrorMessage)(error);
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            (self.LLVMDisposeErrorMessage)(message);
            bail!(text)
        }
    }
}

/// Loads objects into this process.
pub struct Linker {
    functions: Functions,
    objects: usize,
    newest: Option<Arc<Session>>,
}

/// An object in memory, which is freed with this value.
pub struct Linked {
    session: Arc<Session>,
    dylib: Handle,
}

struct Session {
    functions: Functions,
    jit: Handle,
    /// Why a link failed comes this way. The lookup says only that it did.
    reported: Mutex<Option<anyhow::Error>>,
}

// SAFETY: ORC locks its session, so any thread may use these handles.
unsafe impl Send for Session {}
// SAFETY: as above.
unsafe impl Sync for Session {}
// SAFETY: as above.
unsafe impl Send for Linked {}

impl Linker {
    /// `backend` is LLVM's name for this processor.
    pub(crate) fn with_backend(llvm: &Llvm, backend: &str) -> Result<Self> {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _guard = ONE_AT_A_TIME.lock();
        if !api::is_loaded() {
            llvm.load()?;
        }
        initialize_backend(backend)?;
        let functions = Functions::find().context("this libLLVM was built without ORC")?;
        Ok(Self { functions, objects: 0, newest: None })
    }

    /// Links `object`, and returns the addresses of its `exports`. An import overrides a weak
    /// definition. Nothing in the object is run.
    pub fn link(
        &mut self,
        object: &[u8],
        imports: &[(&CStr, usize)],
        exports: &[&CStr],
    ) -> Result<(Linked, Vec<(CString, usize)>)> {
        let session = match self.newest.take() {
            Some(session) if !self.objects.is_multiple_of(OBJECTS_PER_SESSION) => session,
            _ => Session::new(self.functions)?,
        };
        self.newest = Some(Arc::clone(&session));
        self.objects += 1;
        let name = c_string(&self.objects.to_string());
        // SAFETY: the session is live, and has no `JITDylib` of that name.
        let dylib = unsafe {
            (self.functions.LLVMOrcExecutionSessionCreateBareJITDylib)(
                session.core(),
                name.as_ptr(),
            )
        };
        let linked = Linked { session, dylib };
        linked.define(imports)?;
        linked.add(object)?;
        let addresses = linked.look_up(exports).map_err(|error| linked.session.cause_of(error))?;
        Ok((linked, addresses))
    }
}

impl Session {
    fn new(functions: Functions) -> Result<Arc<Self>> {
        unsafe extern "C" fn report(session: *mut c_void, error: Handle) {
            // SAFETY: it is the session below, which outlives its JIT, and the error is handed over.
            let (session, result) = unsafe {
                let session = &*session.cast::<Session>();
                (session, session.functions.check(error))
            };
            *session.reported.lock().unwrap_or_else(PoisonError::into_inner) = result.err();
        }
        let mut jit = null_mut();
        // SAFETY: with no builder, the JIT is for this process, and links on the calling thread.
        unsafe {
            functions.check((functions.LLVMOrcCreateLLJIT)(&raw mut jit, null_mut()))?;
            let session = Arc::new(Self { functions, jit, reported: Mutex::new(None) });
            let this = Arc::as_ptr(&session).cast_mut().cast();
            (functions.LLVMOrcExecutionSessionSetErrorReporter)(session.core(), report, this);
            Ok(session)
        }
    }

    /// The `ExecutionSession`.
    fn core(&self) -> Handle {
        // SAFETY: the JIT is live.
        unsafe { (self.functions.LLVMOrcLLJITGetExecutionSession)(self.jit) }
    }

    /// The caller must pass the result to a function that takes it over.
    fn intern(&self, name: &CStr) -> Handle {
        // SAFETY: the session is live.
        unsafe { (self.functions.LLVMOrcExecutionSessionIntern)(self.core(), name.as_ptr()) }
    }

    fn cause_of(&self, failure: anyhow::Error) -> anyhow::Error {
        self.reported.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or(failure)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: no object of the session is left.
        _ = unsafe { self.functions.check((self.functions.LLVMOrcDisposeLLJIT)(self.jit)) };
    }
}

impl Linked {
    fn define(&self, symbols: &[(&CStr, usize)]) -> Result<()> {
        let functions = &self.session.functions;
        let symbol = |&(name, address): &(&CStr, usize)| Symbol {
            name: self.session.intern(name),
            address: address as u64,
            flags: [EXPORTED, 0],
        };
        let symbols: Vec<_> = symbols.iter().map(symbol).collect();
        // SAFETY: the unit takes the names, and the `JITDylib` takes the unit unless it fails.
        unsafe {
            let unit = (functions.LLVMOrcAbsoluteSymbols)(symbols.as_ptr(), symbols.len());
            let result = functions.check((functions.LLVMOrcJITDylibDefine)(self.dylib, unit));
            result.inspect_err(|_| (functions.LLVMOrcDisposeMaterializationUnit)(unit))
        }
    }

    fn add(&self, object: &[u8]) -> Result<()> {
        let Session { functions, jit, .. } = &*self.session;
        let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(object, c"the module");
        // SAFETY: it takes the buffer, which is not used again.
        unsafe { functions.check((functions.LLVMOrcLLJITAddObjectFile)(*jit, self.dylib, buffer)) }
    }

    fn look_up(&self, names: &[&CStr]) -> Result<Vec<(CString, usize)>> {
        type Reply = (Functions, Sender<Result<Vec<(CString, usize)>>>);
        unsafe extern "C" fn found(
            error: Handle,
            all: *const Symbol,
            count: usize,
            to: *mut c_void,
        ) {
            // SAFETY: this is called once, with the box below, and with an error or that many symbols.
            unsafe {
                let (functions, sender) = *Box::from_raw(to.cast::<Reply>());
                let read = |index| {
                    let Symbol { name, address, .. } = all.add(index).read();
                    let name = CStr::from_ptr((functions.LLVMOrcSymbolStringPoolEntryStr)(name));
                    (name.to_owned(), address as usize)
                };
                _ = sender.send(functions.check(error).map(|()| (0..count).map(read).collect()));
            }
        }
        let (session, (sender, receiver)) = (&self.session, channel());
        let wanted = |name: &&CStr| Flagged(session.intern(name), REQUIRED_SYMBOL);
        let wanted: Vec<_> = names.iter().map(wanted).collect();
        let reply: Box<Reply> = Box::new((session.functions, sender));
        // SAFETY: the arrays have those lengths, and it takes the names.
        unsafe {
            (session.functions.LLVMOrcExecutionSessionLookup)(
                session.core(),
                STATIC_LOOKUP,
                &Flagged(self.dylib, MATCH_ALL_SYMBOLS),
                1,
                wanted.as_ptr(),
                wanted.len(),
                found,
                Box::into_raw(reply).cast(),
            );
        }
        receiver.recv().map_err(|_| anyhow!("ORC gave no answer"))?
    }
}

impl Drop for Linked {
    fn drop(&mut self) {
        let functions = &self.session.functions;
        // SAFETY: the `JITDylib` is live, and holds only this object.
        _ = unsafe { functions.check((functions.LLVMOrcJITDylibClear)(self.dylib)) };
    }
}
