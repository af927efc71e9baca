//! Points the imports of loaded modules at replacements for libc's functions.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed, Ordering::Release};

use rustc_hash::FxHashMap;
use rustix::mm::{MprotectFlags, mprotect};

use super::module::Module;

/// glibc's first version on this processor, which an import that names none is given.
const FIRST_VERSION: &CStr =
    if cfg!(target_arch = "x86_64") { c"GLIBC_2.2.5" } else { c"GLIBC_2.17" };

/// A function that is to stand in for one of libc's.
pub struct Replacement {
    pub name: &'static CStr,
    pub address: usize,
    /// Gets the address of the function that it replaces.
    pub real: &'static AtomicUsize,
}

struct Binding {
    real: usize,
    replacement: usize,
    /// Whether an import that the loader has yet to bind would get the real function. It would
    /// not if the program has a function of that name.
    is_default: bool,
    /// Whether the first version is another function, as that of `pthread_cond_wait` is.
    has_older_twin: bool,
}

/// The replacements that libc has a function for, by name. A static program has none.
#[derive(Default)]
pub struct Bindings(FxHashMap<&'static [u8], Binding>);

impl Bindings {
    /// Finds the real functions. It takes the loader's lock, so it comes before any other.
    pub fn new(replacements: impl Iterator<Item = Replacement>) -> Self {
        let Some(libc) = open_loaded(c"libc.so.6") else { return Self::default() };
        let bindings =
            replacements.filter_map(|it| Some((it.name.to_bytes(), bind(libc, &it)?))).collect();
        // SAFETY: it only clears the error that a function newer than this libc has left.
        unsafe { libc::dlerror() };
        Self(bindings)
    }

    /// Adds a `replacement` for the `real` function that imports of that name are bound to.
    pub fn add(&mut self, name: &'static CStr, real: usize, replacement: usize) {
        self.0.insert(
            name.to_bytes(),
            Binding { real, replacement, is_default: true, has_older_twin: false },
        );
    }

    pub fn replaces(&self, name: &[u8]) -> bool {
        self.0.contains_key(name)
    }

    /// What stands in for `function`, if it is the real one of that name.
    pub fn replacement_for(&self, name: &[u8], function: usize) -> Option<usize> {
        self.0
            .get(name)
            .filter(|binding| binding.real == function)
            .map(|binding| binding.replacement)
    }

    /// Rebinds every import of `module` that leads, or would lead, to a replaced function.
    pub fn rebind(&self, module: &Module) -> rustix::io::Result<()> {
        let mut changes = Vec::new();
        for import in module.imports() {
            let Some(&Binding { real, replacement, is_default, has_older_twin }) =
                self.0.get(import.name)
            else {
                continue;
            };
            // SAFETY: the loader has relocated this aligned word, and the module stays loaded.
            let word =
                unsafe { AtomicUsize::from_ptr(with_exposed_provenance_mut(import.address)) };
            // Relaxed: the value is only compared.
            let target = word.load(Relaxed);
            let wants_twin = || {
                has_older_twin && module.version_of(&import).is_none_or(|it| it == FIRST_VERSION)
            };
            let is_unbound = import.may_be_lazy && module.holds(target);
            if target == real || is_unbound && is_default && target != replacement && !wants_twin()
            {
                changes.push((word, replacement));
            }
        }
        if changes.is_empty() {
            return Ok(());
        }
        let sealed = module.sealed_pages();
        // SAFETY: the loader made these pages read-only, and they are put back so.
        let protect = |access| unsafe {
            mprotect(with_exposed_provenance_mut(sealed.start), sealed.len(), access)
        };
        protect(MprotectFlags::READ | MprotectFlags::WRITE)?;
        // Release: a thread that calls through the word must find the real function's address stored.
        changes.iter().for_each(|(word, replacement)| word.store(*replacement, Release));
        protect(MprotectFlags::READ)
    }
}

/// It looks `dlopen` up, because a static program that names it gets a warning from the linker.
pub(super) fn open_loaded(name: &CStr) -> Option<*mut c_void> {
    type Open = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;
    // SAFETY: that is the type of `dlopen`, and with `RTLD_NOLOAD` it runs no code.
    let handle = unsafe {
        let open = libc::dlsym(libc::RTLD_DEFAULT, c"dlopen".as_ptr());
        std::mem::transmute::<*mut c_void, Option<Open>>(open)?(
            name.as_ptr(),
            libc::RTLD_LAZY | libc::RTLD_NOLOAD,
        )
    };
    (!handle.is_null()).then_some(handle)
}

fn bind(libc: *mut c_void, replacement: &Replacement) -> Option<Binding> {
    // SAFETY: both handles are valid, and the name ends with a NUL.
    let [first, in_libc] = [libc::RTLD_DEFAULT, libc]
        .map(|handle| unsafe { libc::dlsym(handle, replacement.name.as_ptr()) });
    if in_libc.is_null() {
        return None;
    }
    let (real, is_default) = match provider(first, in_libc) {
        Provider::Libc => (in_libc, true),
        Provider::Interposer => (first, true),
        Provider::Program => (in_libc, false),
    };
    replacement.real.store(real.expose_provenance(), Relaxed);
    // SAFETY: the handle is valid.
    let oldest = unsafe { libc::dlvsym(libc, replacement.name.as_ptr(), FIRST_VERSION.as_ptr()) };
    let has_older_twin = !oldest.is_null() && oldest != in_libc;
    Some(Binding {
        real: real.addr(),
        replacement: replacement.address,
        is_default,
        has_older_twin,
    })
}

enum Provider {
    Libc,
    /// A sanitizer or a preloaded library, which passes the call on to libc.
    Interposer,
    Program,
}

/// Who supplies the `first` definition of a function that libc has too.
fn provider(first: *mut c_void, in_libc: *mut c_void) -> Provider {
    const RTLD_DL_SYMENT: i32 = 1;
    if first == in_libc {
        return Provider::Libc;
    }
    // SAFETY: zeroes are a valid `Dl_info`; the loader fills in a symbol and a string, or fails.
    let (is_undefined, file) = unsafe {
        let (mut info, mut symbol): (libc::Dl_info, *mut libc::Elf64_Sym) =
            (std::mem::zeroed(), null_mut());
        if libc::dladdr1(first, &raw mut info, (&raw mut symbol).cast(), RTLD_DL_SYMENT) == 0 {
            return Provider::Program;
        }
        (
            symbol.as_ref().is_some_and(|symbol| symbol.st_shndx == 0),
            CStr::from_ptr(info.dli_fname).to_string_lossy(),
        )
    };
    let name = file.rsplit('/').next().unwrap_or_default();
    let is_preloaded = std::env::var("LD_PRELOAD").is_ok_and(|list| {
        list.split([' ', ':']).any(|entry| entry.rsplit('/').next() == Some(name))
    });
    if is_undefined {
        // A program that is not a PIE lends its PLT entry as the function's address.
        Provider::Libc
    } else if is_preloaded || name.contains("san.so") || name.starts_with("libclang_rt.") {
        Provider::Interposer
    } else {
        Provider::Program
    }
}
