//! Starting the runtime.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use rootle_collector::{self as collector, ConfigError, Heap};
use rustix_futex_sync::Mutex;

use super::{rootle_barrier, rootle_heap_bounds, rootle_stop_requested};
use crate::host::{self, Runtime};
use crate::thread::{Thread, signal};
use crate::{code, fatal};

pub(super) static OUT_OF_MEMORY_HANDLER: OnceLock<unsafe extern "C" fn(usize)> = OnceLock::new();
/// It only chooses a message, so relaxed accesses will do.
static HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// `rootle_tagging`.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
struct Tagging {
    address_mask: u64,
    test_mask: u64,
    test_bits: u64,
    immediate_low_tags: u64,
}

/// `rootle_collection`.
#[repr(C)]
pub(crate) struct Collection {
    pub number: u64,
    pub full: u64,
    pub pause_ns: u64,
}

pub(crate) type CollectionHook = unsafe extern "C" fn(*const Collection, *mut c_void);

/// `rootle_config`.
#[derive(Default)]
#[repr(C)]
struct Config {
    max_heap_bytes: usize,
    workers: usize,
    tagging: Tagging,
    out_of_memory: Option<unsafe extern "C" fn(usize)>,
    before_collection: Option<CollectionHook>,
    after_collection: Option<CollectionHook>,
    hook_data: *mut c_void,
    stall_report_ms: u64,
    reserved: [u64; 8],
}

impl Config {
    fn for_collector(&self) -> Result<collector::Config, ConfigError> {
        let Tagging { address_mask, test_mask, test_bits, immediate_low_tags } = self.tagging;
        if self.reserved != [0; 8] {
            return Err(ConfigError::Field(
                "its reserved fields are not zero; start from `rootle_config config = {0};`",
            ));
        }
        let immediates = u8::try_from(immediate_low_tags).map_err(|_| {
            ConfigError::Field(
                "immediate_low_tags has a bit for each of the tags 0 to 7, and no more",
            )
        })?;
        let mut config = collector::Config {
            max_heap: Some(self.max_heap_bytes).filter(|&bytes| bytes != 0),
            workers: Some(self.workers).filter(|&count| count != 0),
            tagging: collector::Tagging {
                address_mask: if address_mask == 0 { u64::MAX } else { address_mask },
                test_mask,
                test_bits,
                low_tags: !immediates,
            },
            ..collector::Config::default()
        };
        if self.stall_report_ms != 0 {
            config.slow_stop = Duration::from_millis(self.stall_report_ms);
        }
        config.with_env()
    }
}

#[unsafe(no_mangle)]
extern "C" fn rootle_init(config: Option<&Config>) -> c_int {
    let thread = Thread::current();
    match thread.in_runtime(|| start(config)) {
        Ok(heap) => {
            if !thread.is_attached() {
                thread.attach(heap);
            }
            0
        }
        Err(error) => {
            HAS_FAILED.store(true, Relaxed);
            fatal::warn(error);
            -1
        }
    }
}

/// The message for a call that needs the heap before there is one.
pub(crate) fn too_early(function: &str) -> String {
    if HAS_FAILED.load(Relaxed) {
        format!("{function} was called after rootle_init had failed")
    } else {
        format!("{function} was called before rootle_init: call rootle_init(NULL) first")
    }
}

/// Ends the process, since `function` needs the heap and there is none.
#[cold]
pub(crate) fn end_without_heap(function: &str) -> ! {
    if HAS_FAILED.load(Relaxed) {
        // The cause has been given, and most often lies in the environment and not in the program.
        fatal::write(&format!("  so there is no heap for {function}, and the program ends\n"));
        // SAFETY: it only ends the process.
        unsafe { libc::_exit(1) }
    }
    fatal::misuse(too_early(function))
}

fn start(config: Option<&Config>) -> Result<&'static Heap, ConfigError> {
    static STARTING: Mutex<()> = Mutex::new(());
    code::find_new_modules();
    let _one_at_a_time = STARTING.lock();
    match (host::heap(), config) {
        (Some(heap), None) => return Ok(heap),
        (Some(_), Some(_)) => {
            return Err(ConfigError::Field("only the first call of rootle_init may give one"));
        }
        (None, _) => {}
    }
    let defaults = Config::default();
    let config = config.unwrap_or(&defaults);
    let runtime = Runtime {
        before_collection: config.before_collection,
        after_collection: config.after_collection,
        hook_data: config.hook_data.into(),
        ..Runtime::default()
    };
    let heap: &'static Heap =
        Box::leak(Box::new(Heap::new(config.for_collector()?, runtime, &rootle_stop_requested)?));
    crate::observe::start(heap)?;
    heap.connect(&rootle_barrier, &rootle_heap_bounds);
    if let Some(handler) = config.out_of_memory {
        OUT_OF_MEMORY_HANDLER.get_or_init(|| handler);
    }
    code::exit::watch();
    signal::adopt_all();
    Ok(host::HEAP.get_or_init(|| heap))
}
