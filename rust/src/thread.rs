//! Starting the runtime, attaching threads, and collecting.

use std::ffi::{CString, c_void};
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{fmt, ptr};

use crate::raw;

/// The thread may use the heap until this is dropped. [`attach`] has an example.
#[derive(Debug)]
#[must_use = "the thread is detached when this is dropped"]
pub struct Attached(PhantomData<*mut ()>);

impl Drop for Attached {
    fn drop(&mut self) {
        // SAFETY: this thread attached once for this value.
        unsafe { raw::rootle_thread_detach() };
    }
}

/// The runtime did not start. It has written the cause to standard error.
///
/// ```
/// let config = rootle_gc::Config { max_heap_bytes: 1, ..Default::default() };
/// assert_eq!(config.start().err(), Some(rootle_gc::StartError));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StartError;

impl fmt::Display for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Rootle did not start; the cause is on standard error")
    }
}

impl std::error::Error for StartError {}

/// The usual settings. Zero means the default, and the `ROOTLE_*` variables override them.
/// [`raw::rootle_init`] takes the others.
///
/// ```
/// let config = rootle_gc::Config { max_heap_bytes: 64 << 20, ..Default::default() };
/// let _attached = config.start()?;
/// assert_eq!(rootle_gc::stat("heap_limit_bytes"), 64 << 20);
/// # Ok::<(), rootle_gc::StartError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The heap's limit.
    pub max_heap_bytes: usize,
    /// Threads that trace, the collecting one included.
    pub workers: usize,
    /// Makes every collection a full one, so that raw stores need no barrier.
    pub always_full: bool,
}

impl Config {
    /// Creates the heap, and attaches the caller. It fails if there is a heap already.
    pub fn start(&self) -> Result<Attached, StartError> {
        let Self { max_heap_bytes, workers, always_full } = *self;
        let always_full = always_full.into();
        let config =
            raw::rootle_config { max_heap_bytes, workers, always_full, ..Default::default() };
        // SAFETY: it has no hooks and no tagging.
        attached_if(unsafe { raw::rootle_init(&raw const config) })
    }
}

/// Attaches the calling thread, after creating the heap if there is none. Calls nest.
///
/// ```
/// let _attached = rootle_gc::attach()?;
/// let text = rootle_gc::Handle::from_bytes(b"shared");
/// let other = std::thread::spawn(move || {
///     let _attached = rootle_gc::attach().unwrap();
///     text.to_vec()
/// });
/// assert_eq!(other.join().unwrap(), b"shared");
/// # Ok::<(), rootle_gc::StartError>(())
/// ```
pub fn attach() -> Result<Attached, StartError> {
    // `rootle_init` does not nest, so it is only for a thread that cannot be attached yet.
    let has_heap = stat("heap_limit_bytes") != 0;
    // SAFETY: any thread may call these.
    attached_if(unsafe {
        if has_heap { raw::rootle_thread_attach() } else { raw::rootle_init(ptr::null()) }
    })
}

fn attached_if(status: i32) -> Result<Attached, StartError> {
    if status == 0 { Ok(Attached(PhantomData)) } else { Err(StartError) }
}

/// A full collection, now.
///
/// ```
/// # let _attached = rootle_gc::attach().unwrap();
/// rootle_gc::collect();
/// assert_eq!(rootle_gc::stat("full_collections"), 1);
/// ```
pub fn collect() {
    // SAFETY: a collection may come at any instruction anyway.
    unsafe { raw::rootle_collect() };
}

/// A collection of the young objects. It is a full one unless managed code with barriers is loaded.
///
/// ```
/// # let _attached = rootle_gc::attach().unwrap();
/// rootle_gc::collect_minor();
/// assert_eq!(rootle_gc::stat("collections"), 1);
/// ```
pub fn collect_minor() {
    // SAFETY: as in `collect`.
    unsafe { raw::rootle_collect_minor() };
}

/// Lets a waiting collection run. A thread that never polls is stopped by a signal, which is slower.
///
/// ```
/// # let _attached = rootle_gc::attach().unwrap();
/// let sum: u64 = (0..1000).inspect(|_| rootle_gc::poll()).sum();
/// assert_eq!(sum, 499_500);
/// ```
pub fn poll() {
    // SAFETY: as in `collect`.
    unsafe { raw::rootle_poll() };
}

/// Lets collections run while `work` does. If it uses the heap after all, they wait from then on.
///
/// ```
/// # let _attached = rootle_gc::attach().unwrap();
/// let primes = rootle_gc::blocking(|| (2..100).filter(|n| (2..*n).all(|d| n % d != 0)).count());
/// assert_eq!(primes, 25);
/// ```
pub fn blocking<R>(work: impl FnOnce() -> R) -> R {
    unsafe extern "C" fn call(action: *mut c_void) -> *mut c_void {
        // SAFETY: it is the variable below, which outlives the call.
        unsafe { (*action.cast::<&mut dyn FnMut()>())() };
        ptr::null_mut()
    }
    let (mut work, mut result) = (Some(work), None);
    let mut action: &mut dyn FnMut() =
        &mut || result = work.take().map(|work| catch_unwind(AssertUnwindSafe(work)));
    // SAFETY: this crate reads a reference only after a call that makes the thread run again.
    unsafe { raw::rootle_blocking(call, (&raw mut action).cast()) };
    result.expect("the work has run").unwrap_or_else(|panic| resume_unwind(panic))
}

/// A statistic, such as `"collections"` or `"live_bytes"`. An unknown name gives 0 and a warning.
///
/// ```
/// # let _attached = rootle_gc::attach().unwrap();
/// assert_eq!(rootle_gc::stat("objects_moved"), 0);
/// ```
pub fn stat(name: &str) -> u64 {
    let name = CString::new(name).unwrap_or_default();
    // SAFETY: it is a C string.
    unsafe { raw::rootle_stat(name.as_ptr()) }
}
