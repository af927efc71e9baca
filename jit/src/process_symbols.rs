//! The symbols that a module may use without another module or the host having named them.

use std::ffi::{CStr, CString, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::{NonNull, without_provenance};

use anyhow::{Result, bail, ensure};

use crate::runtime;

/// What a link would add. The code generator itself calls functions of the first three.
const SYSTEM_LIBRARIES: [&CStr; 4] =
    [c"libm.so.6", c"libgcc_s.so.1", c"libatomic.so.1", c"libstdc++.so.6"];

/// Makes the runtime's symbols visible to a host's linker, and checks that there is only one runtime.
pub fn share_runtime() -> Result<()> {
    open(c"librootle.so.0", libc::RTLD_NOLOAD | libc::RTLD_GLOBAL);
    let home = |name| runtime::find_symbol(name).and_then(file_of);
    // A linker exports of its own accord only what this library names, as it does the first.
    ensure!(
        home(c"rootle_find_symbol") == home(c"rootle_alloc_slow"),
        "the program holds the runtime but does not export all of it, so JIT code would get another \
         heap: link it with `rootle cc`, or with the flags from `rootle flags --libs`"
    );
    Ok(())
}

/// Loads a library that the flags name. It stays for as long as the process.
pub fn load_library(name: &str) -> Result<()> {
    if open(&CString::new(name)?, libc::RTLD_GLOBAL).is_none() {
        // SAFETY: a call has just failed, so there is a message.
        let reason = unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy();
        bail!("cannot load {name}: {reason}");
    }
    Ok(())
}

/// A function or variable of the program or of a library that it has loaded.
pub fn find_loaded(name: &CStr) -> Option<usize> {
    runtime::find_symbol(name)
}

/// The same, or one of a library that a link would add.
pub fn find(name: &CStr) -> Option<usize> {
    let in_library = |library: &&CStr| {
        let handle = open(library, libc::RTLD_LOCAL | libc::RTLD_NODELETE)?;
        // SAFETY: the handle is valid, and the library stays when it is closed.
        unsafe {
            let address = libc::dlsym(handle.as_ptr(), name.as_ptr());
            libc::dlclose(handle.as_ptr());
            (!address.is_null()).then(|| address.expose_provenance())
        }
    };
    find_loaded(name).or_else(|| SYSTEM_LIBRARIES.iter().find_map(in_library))
}

/// The program or library that holds `address`.
pub fn file_of(address: usize) -> Option<PathBuf> {
    // SAFETY: zeroes are a valid `Dl_info`, and the loader fills in a string, or fails.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(without_provenance(address), &raw mut info) != 0)
            .then(|| OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
    }
}

/// The TLS module and the offset of a variable, from the address of the calling thread's copy.
pub fn tls_index(address: usize) -> Option<[usize; 2]> {
    type Search = (usize, Option<[usize; 2]>);
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        data: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid record, and the search below.
        let (info, (address, found)) = unsafe { (&*info, &mut *data.cast::<Search>()) };
        // SAFETY: the record has that many headers.
        let segments =
            unsafe { std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
        let offset = address.wrapping_sub(info.dlpi_tls_data.addr());
        let is_inside =
            |it: &libc::Elf64_Phdr| it.p_type == libc::PT_TLS && offset < it.p_memsz as usize;
        if !info.dlpi_tls_data.is_null() && segments.iter().any(is_inside) {
            *found = Some([info.dlpi_tls_modid, offset]);
        }
        found.is_some().into()
    }
    let mut search: Search = (address, None);
    // SAFETY: `visit` gets the argument that it expects.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.1
}

fn open(name: &CStr, mode: c_int) -> Option<NonNull<c_void>> {
    // SAFETY: the name ends in NUL, and the library is the system's or the user's own choice.
    NonNull::new(unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_NOW | mode) })
}
