//! The runtime's side: a symbol table, in Rust. Rust is foreign code, so three rules hold:
//!
//! - A reference in a local variable is safe: the frame is scanned, and the object is pinned.
//! - A reference in a `Box`, `Vec`, map or `static` needs a handle.
//! - A reference is stored into an object with `rootle_store`.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::Mutex;

type Ref = *mut c_void;

/// A `rootle_handle`. It follows its object when that moves.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Handle(usize);

unsafe extern "C" {
    safe fn program_main();
    safe fn rootle_alloc(bytes: usize, ref_words: u64) -> Ref;
    fn rootle_store(slot: *mut Ref, value: Ref);
    fn rootle_handle_new(object: Ref) -> Handle;
    fn rootle_handle_get(handle: Handle) -> Ref;
}

/// A thread that waits for this lock does not hold up collections.
static SYMBOLS: Mutex<BTreeMap<String, Handle>> = Mutex::new(BTreeMap::new());

/// The one `struct Symbol` of this name.
fn intern(name: &str) -> Ref {
    let mut symbols = SYMBOLS.lock().unwrap();
    let handle = *symbols.entry(name.to_owned()).or_insert_with(|| {
        let symbol = rootle_alloc(8 + name.len() + 1, 0);
        // SAFETY: the object has room for the count, the name and a zero after it.
        unsafe {
            symbol.cast::<u8>().add(8).copy_from(name.as_ptr(), name.len());
            rootle_handle_new(symbol)
        }
    });
    // SAFETY: these handles are never freed.
    unsafe { rootle_handle_get(handle) }
}

fn cons(symbol: Ref, next: Ref) -> Ref {
    // This may collect. The two parameters keep their objects alive and in place.
    let cell = rootle_alloc(16, 0b11).cast::<Ref>();
    // SAFETY: the cell has two words, and both are references.
    unsafe {
        rootle_store(cell, symbol);
        rootle_store(cell.add(1), next);
    }
    cell.cast()
}

/// # Safety
/// `text` must be a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn split_into_symbols(text: *const c_char) -> Ref {
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
    text.split_whitespace().rfold(null_mut(), |list, word| cons(intern(word), list))
}

fn main() {
    program_main();
}
