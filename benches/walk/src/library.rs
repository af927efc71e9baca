//! Compiles IR into a shared library, and loads it.

use std::ffi::{CString, c_void};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use rootle_stackmap::unwind::elf::ElfImage;

use crate::Result;

/// The folder of this program, which holds `rootle` too.
pub fn program_folder() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(""))
}

/// Writes `ir` to NAME.ll and runs `script` beside it, unless that has been done. Returns the path of `product`.
pub fn build(name: &str, ir: &str, product: &str, script: &str) -> Result<PathBuf> {
    let folder = program_folder()?.join("../walk-bench");
    std::fs::create_dir_all(&folder)?;
    let (source, product) = (folder.join(format!("{name}.ll")), folder.join(product));
    if !product.exists() || std::fs::read_to_string(&source).ok().as_deref() != Some(ir) {
        let _ = std::fs::remove_file(&product);
        std::fs::write(&source, ir)?;
        if !Command::new("sh").args(["-ec", script]).current_dir(&folder).status()?.success() {
            return Err(format!("`{script}` failed").into());
        }
    }
    Ok(product)
}

/// A library that stays loaded.
pub struct Library {
    handle: *mut c_void,
    path: PathBuf,
}

impl Library {
    pub fn compile(name: &str, ir: &str) -> Result<Self> {
        let script = format!(
            "opt-19 -passes=rewrite-statepoints-for-gc {name}.ll -o {name}.bc
             llc-19 -O2 -relocation-model=pic -filetype=obj {name}.bc
             objcopy --set-section-flags .llvm_stackmaps=alloc,load,data {name}.o
             cc -shared {name}.o -o {name}.so"
        );
        Self::open(&build(name, ir, &format!("{name}.so"), &script)?)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let name = CString::new(path.as_os_str().as_encoded_bytes())?;
        // SAFETY: the name is a C string, and these libraries have harmless constructors.
        let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL) };
        if handle.is_null() {
            Err(format!("cannot load {}", path.display()).into())
        } else {
            Ok(Self { handle, path: path.into() })
        }
    }

    pub fn symbol(&self, name: &str) -> Result<usize> {
        // SAFETY: the handle is open and the name is a C string.
        let address = unsafe { libc::dlsym(self.handle, CString::new(name)?.as_ptr()) };
        if address.is_null() {
            Err(format!("{} lacks {name}", self.path.display()).into())
        } else {
            Ok(address.expose_provenance())
        }
    }

    /// The functions `f0` and up.
    pub fn functions(&self, count: usize) -> Result<Vec<usize>> {
        (0..count).map(|number| self.symbol(&format!("f{number}"))).collect()
    }

    pub fn bias(&self) -> usize {
        // SAFETY: a glibc handle is a `link_map`, whose first field is the bias.
        unsafe { *self.handle.cast() }
    }

    /// A section's addresses in the file, and its bytes in memory.
    pub fn section(&self, name: &str) -> Result<(Range<u64>, &'static [u8])> {
        let file = std::fs::read(&self.path)?;
        let section =
            ElfImage::parse(&file)?.sections(&[name])?.pop().ok_or(format!("no {name} section"))?;
        let start = std::ptr::with_exposed_provenance(self.bias() + section.address as usize);
        // SAFETY: the section is loaded there, and the library is never closed.
        let bytes = unsafe { std::slice::from_raw_parts(start, section.bytes.len()) };
        Ok((section.address..section.address + bytes.len() as u64, bytes))
    }
}
