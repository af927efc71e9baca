//! Making the heap.

use std::ffi::OsString;
use std::sync::atomic::Ordering::Relaxed;

use rootle_collector::{Barrier, Config, ConfigError, Heap, HeapBounds, StopFlag};

use crate::host::RuntimeHost;
use crate::linux::exit;
use crate::observe::Observers;
use crate::observe::profile::Profiler;
use crate::process::{Hooks, Runtime, Started};
use crate::thread::Thread;
use crate::{fatal, signals};

/// What compiled code uses.
#[derive(Clone, Copy)]
pub struct Exports {
    /// For polls.
    pub stop_flag: &'static StopFlag,
    /// For the write barrier.
    pub barrier: &'static Barrier,
    /// For stores outside the heap.
    pub heap_bounds: &'static HeapBounds,
    /// The function whose body is `bump_or_thunk!`.
    pub inline_allocator: unsafe extern "C" fn(),
}

/// What the program chose.
pub struct Settings {
    /// For the heap.
    pub config: Config,
    /// For the runtime.
    pub hooks: Hooks,
    /// Where the heap profile goes at exit.
    pub profile: Option<OsString>,
}

impl Runtime {
    /// Makes the heap if there is none, and attaches the caller. Only that first call asks for
    /// `settings`, and only it may have `is_configured`. Returns false after a message.
    pub fn start(
        &'static self,
        exports: Exports,
        is_configured: bool,
        settings: impl FnOnce() -> Result<Settings, ConfigError>,
    ) -> bool {
        let thread = Thread::current();
        let heap = thread.in_runtime(|| {
            self.find_new_modules();
            Heap::prepare();
            let _one_at_a_time = self.starting.lock();
            match self.heap() {
                Some(_) if is_configured => {
                    Err(ConfigError::Field("only the first call of rootle_init may give one"))
                }
                Some(heap) => Ok(heap),
                None => self.make_heap(exports, settings()?),
            }
        });
        match &heap {
            Ok(_) if thread.is_attached() => {}
            Ok(heap) => self.attach(heap),
            Err(error) => {
                self.has_failed_to_start.store(true, Relaxed);
                fatal::warn(error);
            }
        }
        heap.is_ok()
    }

    fn make_heap(
        &'static self,
        exports: Exports,
        Settings { mut config, hooks, profile }: Settings,
    ) -> Result<&'static Heap, ConfigError> {
        let landmarks = self.loader.landmarks();
        let program = landmarks.program.clone();
        let profiler = Profiler::start(profile, &mut config.sampling, self.code(), program)?;
        let heap = Heap::new(config, RuntimeHost::new(self), exports.stop_flag)?;
        let heap: &'static Heap = Box::leak(Box::new(heap));
        let observers = Observers::start(heap, profiler)?;
        heap.connect(exports.barrier, exports.heap_bounds);
        if observers.profiler.as_ref().and_then(Profiler::last_path).is_some() {
            exit::run_at(super::end::at_exit);
        }
        if landmarks.own != landmarks.program {
            exit::watch_from_library();
        }
        signals::actions::adopt_all();
        Ok(self
            .started
            .get_or_init(|| Started {
                heap,
                stop_flag: exports.stop_flag,
                hooks,
                observers,
                inline_allocator: exports.inline_allocator as usize,
            })
            .heap)
    }
}
