//! The runtime's side: tables from names to objects, in Rust.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rootle_gc::raw::rootle_ref;
use rootle_gc::{Handle, StartError, TracedMap, impl_trace};

#[derive(Default)]
struct Table {
    entries: TracedMap<String>,
}
impl_trace!(Table { entries });

static FREED: AtomicUsize = AtomicUsize::new(0);

impl Drop for Table {
    fn drop(&mut self) {
        FREED.fetch_add(1, Relaxed);
    }
}

#[unsafe(no_mangle)]
extern "C" fn table_new() -> rootle_ref {
    Handle::new(Table::default()).as_raw()
}

/// # Safety
/// `table` must come from `table_new`, and `name` be a C string.
unsafe fn arguments(table: rootle_ref, name: *const c_char) -> (Handle<Table>, String) {
    // SAFETY: the caller's promise.
    let (table, name) = unsafe { (Handle::from_raw(table), CStr::from_ptr(name)) };
    (table.expect("the table is not null"), name.to_string_lossy().into_owned())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn table_get(table: rootle_ref, name: *const c_char) -> rootle_ref {
    // SAFETY: the program passes a table and a name.
    let (table, name) = unsafe { arguments(table, name) };
    table.entries.get(&name).map_or(null_mut(), |value| value.as_raw())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn table_set(table: rootle_ref, name: *const c_char, value: rootle_ref) {
    // SAFETY: the program passes a table, a name and a reference.
    let ((table, name), value) = unsafe { (arguments(table, name), Handle::from_raw(value)) };
    match value {
        Some(value) => table.entries.insert(name, &value),
        None => table.entries.remove(&name),
    };
}

unsafe extern "C" {
    safe fn program_main();
}

fn main() -> Result<(), StartError> {
    let _attached = rootle_gc::attach()?;
    program_main();
    rootle_gc::collect();
    println!("tables freed: {}", FREED.load(Relaxed));
    println!("objects moved: {}", rootle_gc::stat("objects_moved"));
    Ok(())
}
