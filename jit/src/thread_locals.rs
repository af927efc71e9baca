//! Each thread's copies of the modules' thread-local variables.
//!
//! Compiled code asks for one where it cannot be stopped, so that path waits for no lock of ours.
//! Only its own thread frees a copy: when a later variable takes its slot, or else after the end.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{null_mut, with_exposed_provenance};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex};

use rootle_compiler::ThreadLocal;

use crate::runtime::Lock;

/// The serial number of a variable that is in real TLS.
const OF_HOST: u64 = u64::MAX;

static SLOTS: Lock<Slots> = Lock::new(Slots { free: Vec::new(), count: 0, last_serial: 0 });

/// The copies of threads that have begun to exit. Other destructors, and the runtime, still read
/// them, so they stay until the kernel no longer knows the thread.
static EXITING: Mutex<Vec<(libc::pid_t, Box<Copies>)>> = Mutex::new(Vec::new());

static EXIT_KEY: LazyLock<Option<libc::pthread_key_t>> = LazyLock::new(|| {
    let mut key = 0;
    // SAFETY: the key is writable, and this library is never unloaded.
    (unsafe { libc::pthread_key_create(&raw mut key, Some(note_exit)) } == 0).then_some(key)
});

thread_local!(static COPIES: Cell<*mut Copies> = const { Cell::new(null_mut()) });

struct Slots {
    free: Vec<usize>,
    count: usize,
    last_serial: u64,
}

/// By slot.
#[derive(Default)]
struct Copies(Vec<Copy>);

#[derive(Default)]
struct Copy {
    /// Of the variable that it is a copy of.
    serial: u64,
    address: usize,
    _memory: Vec<u8>,
}

/// A variable's place among each thread's copies, until this is dropped.
pub struct Slot(usize);

impl Slot {
    /// Nothing, if an earlier module defined the variable too.
    pub fn assign(variable: &ThreadLocal) -> Option<Self> {
        // Relaxed, here and below: whatever hands code to another thread orders these as well.
        SLOTS.with(|slots| {
            LazyLock::force(&EXIT_KEY);
            if variable.serial.load(Relaxed) != 0 {
                return None;
            }
            let slot = slots.free.pop().unwrap_or(slots.count);
            slots.count = slots.count.max(slot + 1);
            slots.last_serial += 1;
            variable.slot.store(slot, Relaxed);
            variable.serial.store(slots.last_serial, Relaxed);
            Some(Self(slot))
        })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        SLOTS.with(|slots| slots.free.push(self.0));
    }
}

/// What stands for a variable of the program or of a library, given its `tls_index`.
pub fn of_host([module, offset]: [usize; 2]) -> ThreadLocal {
    ThreadLocal {
        slot: module.into(),
        serial: OF_HOST.into(),
        template: offset,
        ..Default::default()
    }
}

/// The address of the calling thread's copy.
pub extern "C" fn address(variable: &ThreadLocal) -> usize {
    unsafe extern "C" {
        fn __tls_get_addr(index: &[usize; 2]) -> usize;
    }
    let (slot, serial) = (variable.slot.load(Relaxed), variable.serial.load(Relaxed));
    if serial == OF_HOST {
        // SAFETY: the loader gave that module and offset.
        return unsafe { __tls_get_addr(&[slot, variable.template]) };
    }
    // SAFETY: the copies outlive the thread, which alone uses them.
    match unsafe { COPIES.get().as_ref() }.and_then(|copies| copies.0.get(slot)) {
        Some(copy) if copy.serial == serial => copy.address,
        _ => make_copy(variable, slot, serial),
    }
}

#[cold]
fn make_copy(variable: &ThreadLocal, slot: usize, serial: u64) -> usize {
    let mut memory = vec![0u8; variable.bytes + variable.alignment];
    let start = memory.as_ptr().align_offset(variable.alignment);
    let start = memory[start..].as_mut_ptr();
    if variable.template != 0 {
        // SAFETY: both have that many bytes.
        unsafe { start.copy_from(with_exposed_provenance(variable.template), variable.bytes) };
    }
    if COPIES.get().is_null() {
        adopt_thread();
    }
    // SAFETY: as in `address`.
    let Copies(copies) = unsafe { &mut *COPIES.get() };
    copies.resize_with(copies.len().max(slot + 1), Copy::default);
    copies[slot] = Copy { serial, address: start.expose_provenance(), _memory: memory };
    copies[slot].address
}

fn adopt_thread() {
    // SAFETY: signal 0 only asks whether the thread exists, and errno is this thread's own.
    unsafe {
        let errno = libc::__errno_location().read();
        if let Ok(mut exiting) = EXITING.try_lock() {
            exiting.retain(|&(thread, _)| libc::tgkill(libc::getpid(), thread, 0) == 0);
        }
        libc::__errno_location().write(errno);
    }
    COPIES.set(Box::into_raw(Box::default()));
    if let Some(key) = *EXIT_KEY {
        // SAFETY: the key is valid.
        unsafe { libc::pthread_setspecific(key, COPIES.get().cast()) };
    }
}

unsafe extern "C" fn note_exit(copies: *mut c_void) {
    // SAFETY: it is the box that `adopt_thread` made, and this runs once for it.
    let entry = unsafe { (libc::gettid(), Box::from_raw(copies.cast())) };
    if let Ok(mut exiting) = EXITING.lock() {
        exiting.push(entry);
    }
}
