//! What a programmer sees of the collector: traps for stale references, traces and heap snapshots.

mod destination;
pub mod snapshot;
pub mod stale;
pub mod trace;

use rootle_collector::{ConfigError, Heap};

use self::snapshot::Snapshots;
use self::stale::StaleTrap;
use self::trace::Trace;

/// Those that the environment asks for.
pub struct Observers {
    pub trace: Option<Trace>,
    pub snapshots: Snapshots,
    pub stale: Option<Box<StaleTrap>>,
}

impl Observers {
    pub fn start(heap: &Heap) -> Result<Self, ConfigError> {
        Ok(Self {
            trace: Trace::start()?,
            snapshots: Snapshots::start()?,
            stale: heap.config().stress.map(|_| StaleTrap::start()),
        })
    }
}
