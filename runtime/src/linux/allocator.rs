//! Finds the process's `malloc`: glibc's, a preloaded one, or one that the program was linked with.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use super::imports::open_loaded;

/// The start of glibc's `struct link_map`.
#[repr(C)]
struct LinkMap {
    bias: usize,
    name: *const c_char,
    dynamic: *const c_void,
    next: *const LinkMap,
}

/// A function, and the module that defines it.
#[derive(Clone, Copy)]
pub struct Definition {
    pub address: usize,
    module: *const LinkMap,
}

impl Definition {
    /// What imports of `name` are bound to. It takes the loader's lock.
    pub fn of(name: &CStr) -> Option<Self> {
        let (first, is_real) = Self::look_up(libc::RTLD_DEFAULT, name)?;
        if is_real {
            return Some(first);
        }
        // A program that is not a PIE lends its PLT entry as the address. The libraries follow it
        // in the order in which the loader searches them.
        // SAFETY: the list starts with the modules that the program started with, which stay.
        let next = |module: *const LinkMap| unsafe { (*module).next.as_ref() };
        std::iter::successors(next(first.module), |&module| next(module)).find_map(|module| {
            // SAFETY: each module has a name.
            let (found, _) =
                Self::look_up(open_loaded(unsafe { CStr::from_ptr(module.name) })?, name)?;
            std::ptr::eq(found.module, module).then_some(found)
        })
    }

    pub fn is_beside(self, other: Self) -> bool {
        self.module == other.module
    }

    /// Also says whether the address is that of the function itself.
    fn look_up(handle: *mut c_void, name: &CStr) -> Option<(Self, bool)> {
        const RTLD_DL_SYMENT: i32 = 1;
        const RTLD_DL_LINKMAP: i32 = 2;
        // SAFETY: the handle is valid, zeroes are a valid `Dl_info`, and the loader answers with
        // a pointer of the type that is asked for.
        unsafe {
            let address = libc::dlsym(handle, name.as_ptr());
            let ask = |question| {
                let (mut info, mut answer): (libc::Dl_info, _) = (std::mem::zeroed(), null_mut());
                (libc::dladdr1(address, &raw mut info, &raw mut answer, question) != 0)
                    .then_some(answer)
            };
            let symbol = ask(RTLD_DL_SYMENT)?.cast::<libc::Elf64_Sym>().as_ref();
            let found =
                Self { address: address.expose_provenance(), module: ask(RTLD_DL_LINKMAP)?.cast() };
            Some((found, symbol.is_none_or(|symbol| symbol.st_shndx != 0)))
        }
    }
}
