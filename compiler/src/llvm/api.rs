//! The table of C functions. Each signature is the one in `llvm-c/*.h` of LLVM 19 and newer.
#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context as _, Result, ensure};
use libloading::Library;

use super::{Attribute, Block, Layout, Type, Value};

/// Any LLVM object that has no handle type of its own.
pub type Raw = NonNull<c_void>;
type Text = *const c_char;
type Message = *mut c_char;

static TABLE: OnceLock<Table> = OnceLock::new();

macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {
        struct Table {
            library: Library,
            $($name: unsafe extern "C" fn($($ty),*) $(-> $result)?,)*
        }

        impl Table {
            fn resolve(library: Library) -> Result<Self, libloading::Error> {
                // SAFETY: the types are those of LLVM's headers, and the table keeps the library loaded.
                unsafe { Ok(Self { $($name: *library.get(concat!(stringify!($name), "\0").as_bytes())?,)* library }) }
            }
        }

        $(pub(super) fn $name($($argument: $ty),*) $(-> $result)? {
            // SAFETY: only the wrappers beside this file call these, with live handles, and with
            // pointers and lengths taken from slices that outlive the call.
            unsafe { (table().$name)($($argument),*) }
        })*
    };
}

include!("functions.rs");

fn table() -> &'static Table {
    TABLE.get().expect("libLLVM is loaded before it is used")
}

/// Loads the library. A process can have only one.
pub(super) fn load(path: &Path) -> Result<()> {
    static LOADED: Mutex<Option<PathBuf>> = Mutex::new(None);
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    if loaded.is_none() {
        // SAFETY: libLLVM's initialisers only register its own options and passes.
        let library = unsafe { Library::new(path) }?;
        let table = Table::resolve(library).context("it is not LLVM 19 or newer")?;
        TABLE.get_or_init(|| table);
    }
    let first = loaded.get_or_insert_with(|| path.to_owned());
    ensure!(first == path, "this process has loaded {} already", first.display());
    super::numbering::learn()
}

/// Calls one of the `LLVMInitialize...` functions, which exist only for the targets built in.
pub(super) fn initialize(name: &str) -> Result<()> {
    // SAFETY: all of these functions take and return nothing.
    unsafe { table().library.get::<unsafe extern "C" fn()>(name.as_bytes())?() };
    Ok(())
}

pub(super) fn context() -> Raw {
    thread_local!(static CONTEXT: Raw = LLVMContextCreate());
    CONTEXT.with(|context| *context)
}

pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("the NULs are gone")
}

pub(super) fn copy_bytes(start: Text, length: usize) -> Vec<u8> {
    if start.is_null() {
        return Vec::new();
    }
    // SAFETY: LLVM gave this pointer together with this length.
    unsafe { std::slice::from_raw_parts(start.cast(), length) }.to_vec()
}

/// Copies the text from a function that reports its length through a pointer.
pub(super) fn counted_text<N: Default + TryInto<usize>>(
    get: impl FnOnce(*mut N) -> Text,
) -> String {
    let mut length = N::default();
    let start = get(&raw mut length);
    String::from_utf8_lossy(&copy_bytes(start, length.try_into().unwrap_or(0))).into_owned()
}

pub(super) fn copy_c_string(text: Text) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: LLVM's strings without a length end in NUL.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

pub(super) fn take_message(message: Message) -> String {
    let text = copy_c_string(message);
    LLVMDisposeMessage(message);
    text
}

/// Collects `count` handles from a function that fills an array.
pub(super) fn filled<T: Copy>(count: u32, fill: impl FnOnce(*mut Option<T>)) -> Vec<T> {
    let mut handles = vec![None; count as usize];
    fill(handles.as_mut_ptr());
    handles.into_iter().flatten().collect()
}

/// Collects a linked list, so that the caller may change it while iterating.
pub(super) fn list<T: Copy>(first: Option<T>, next: fn(T) -> Option<T>) -> Vec<T> {
    std::iter::successors(first, |&item| next(item)).collect()
}

pub(super) fn copy_indices(start: *const u32, count: u32) -> Vec<u32> {
    // SAFETY: LLVM gave this pointer together with this count, which is never zero.
    unsafe { std::slice::from_raw_parts(start, count as usize) }.to_vec()
}
