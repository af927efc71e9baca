//! Starting the runtime.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use rootle_collector::{self as collector, ConfigError, Heap, Sampling};
use rootle_runtime::thread::Thread;
use rootle_runtime::{CollectionHook, Hooks, RUNTIME, Settings, fatal};

use crate::variables::EXPORTS;

/// `rootle_tagging`.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
struct Tagging {
    address_mask: u64,
    test_mask: u64,
    test_bits: u64,
    immediate_low_tags: u64,
}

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
    always_full: u64,
    profile: *const c_char,
    profile_period: usize,
    heap_growth: usize,
    max_pause_us: u64,
    reserved: [u64; 3],
}

impl Config {
    fn settings(&self) -> Result<Settings, ConfigError> {
        let Tagging { address_mask, test_mask, test_bits, immediate_low_tags } = self.tagging;
        if self.reserved.iter().any(|&word| word != 0) {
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
            max_pause: (self.max_pause_us != 0).then(|| Duration::from_micros(self.max_pause_us)),
            always_full: self.always_full != 0,
            tagging: collector::Tagging {
                address_mask: if address_mask == 0 { u64::MAX } else { address_mask },
                test_mask,
                test_bits,
                low_tags: !immediates,
            },
            sampling: (self.profile_period != 0).then_some(Sampling::Every(self.profile_period)),
            ..collector::Config::default()
        };
        if self.heap_growth != 0 {
            config.heap_growth = self.heap_growth;
        }
        if self.stall_report_ms != 0 {
            config.slow_stop = Duration::from_millis(self.stall_report_ms);
        }
        let Self { out_of_memory, before_collection, after_collection, hook_data, .. } = *self;
        let hooks =
            Hooks { out_of_memory, before_collection, after_collection, data: hook_data.into() };
        // SAFETY: the program gave a string, if anything.
        let profile = (!self.profile.is_null()).then(|| unsafe { CStr::from_ptr(self.profile) });
        let profile = profile.map(|path| OsStr::from_bytes(path.to_bytes()).to_owned());
        Ok(Settings { config: config.with_env()?, hooks, profile })
    }
}

#[unsafe(no_mangle)]
extern "C" fn rootle_init(config: Option<&Config>) -> c_int {
    let settings = || config.unwrap_or(&Config::default()).settings();
    if RUNTIME.start(EXPORTS, config.is_some(), settings) { 0 } else { -1 }
}

#[unsafe(no_mangle)]
extern "C" fn rootle_set_max_heap(bytes: usize) -> c_int {
    change("rootle_set_max_heap", |heap| heap.set_max_heap(bytes))
}

#[unsafe(no_mangle)]
extern "C" fn rootle_set_heap_growth(percent: usize) -> c_int {
    change("rootle_set_heap_growth", |heap| heap.set_heap_growth(percent))
}

fn change(function: &str, set: impl FnOnce(&Heap) -> Result<(), ConfigError>) -> c_int {
    let heap = RUNTIME.heap_for(function);
    Thread::current().in_runtime(|| {
        set(heap)
            .inspect_err(|error| fatal::warn(format_args!("{function}: {error}")))
            .map_or(-1, |()| 0)
    })
}
