//! What a programmer sees of the collector: traps for stale references, traces, profiles and snapshots.

mod destination;
pub mod profile;
pub mod snapshot;
pub mod stale;
pub mod trace;

use rootle_collector::{ConfigError, Heap};

use self::profile::Profiler;
use self::snapshot::Snapshots;
use self::stale::StaleTrap;
use self::trace::Trace;

/// Those that the environment asks for.
pub struct Observers {
    pub trace: Option<Trace>,
    pub profiler: Option<Profiler>,
    pub snapshots: Snapshots,
    pub stale: Option<Box<StaleTrap>>,
}

impl Observers {
    pub fn start(heap: &Heap, profiler: Option<Profiler>) -> Result<Self, ConfigError> {
        Ok(Self {
            trace: Trace::start()?,
            profiler,
            snapshots: Snapshots::start()?,
            stale: heap.config().stress.map(|_| StaleTrap::start()),
        })
    }
}
