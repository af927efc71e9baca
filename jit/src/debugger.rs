//! Tells gdb and lldb of each object, by the "JIT Compilation Interface" of gdb's manual.

use std::ptr::null_mut;

use crate::runtime::Lock;

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

/// `struct jit_code_entry`.
#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    object: *const u8,
    bytes: u64,
}

/// `struct jit_descriptor`.
#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

// Hidden, so that they are not confused with those of an LLVM in the same process. A debugger
// reads each file's own.
std::arch::global_asm!(
    ".globl __jit_debug_descriptor, __jit_debug_register_code",
    ".hidden __jit_debug_descriptor, __jit_debug_register_code",
    ".pushsection .data.jit_debug_descriptor, \"aw\"",
    ".balign 8",
    "__jit_debug_descriptor: .long 1, 0",
    ".quad 0, 0",
    ".popsection",
    ".pushsection .text.jit_debug_register_code, \"ax\"",
    ".balign 4",
    ".type __jit_debug_register_code, %function",
    "__jit_debug_register_code:",
    ".cfi_startproc",
    "ret",
    ".cfi_endproc",
    ".size __jit_debug_register_code, . - __jit_debug_register_code",
    ".popsection",
);

unsafe extern "C" {
    static mut __jit_debug_descriptor: Descriptor;
    fn __jit_debug_register_code();
}

/// Guards the descriptor and its list.
static LIST: Lock<()> = Lock::new(());

/// An object that debuggers know, until this is dropped.
pub struct Announcement {
    entry: *mut Entry,
    _object: Vec<u8>,
}

// SAFETY: the entry is used only under the list's lock.
unsafe impl Send for Announcement {}

impl Announcement {
    pub fn new(object: Vec<u8>) -> Self {
        let (next, previous, bytes) = (null_mut(), null_mut(), object.len() as u64);
        let entry =
            Box::into_raw(Box::new(Entry { next, previous, object: object.as_ptr(), bytes }));
        // SAFETY: the lock is held, and every entry in the list is live.
        LIST.with(|()| unsafe {
            (*entry).next = __jit_debug_descriptor.first;
            if let Some(next) = (*entry).next.as_mut() {
                next.previous = entry;
            }
            __jit_debug_descriptor.first = entry;
            notify(REGISTER, entry);
        });
        Self { entry, _object: object }
    }
}

impl Drop for Announcement {
    fn drop(&mut self) {
        // SAFETY: as above, and this value owns its entry.
        LIST.with(|()| unsafe {
            let Entry { next, previous, .. } = *self.entry;
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
            match previous.as_mut() {
                Some(previous) => previous.next = next,
                None => __jit_debug_descriptor.first = next,
            }
            notify(UNREGISTER, self.entry);
            drop(Box::from_raw(self.entry));
        });
    }
}

/// # Safety
/// The list's lock must be held.
unsafe fn notify(action: u32, entry: *mut Entry) {
    // SAFETY: the caller's promise. The function does nothing, and is there for a breakpoint.
    unsafe {
        (__jit_debug_descriptor.action, __jit_debug_descriptor.relevant) = (action, entry);
        __jit_debug_register_code();
    }
}
