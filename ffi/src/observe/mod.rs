//! What a programmer sees of the collector: traps for stale references, traces and heap snapshots.

mod destination;
pub(crate) mod snapshot;
pub(crate) mod stale;
pub(crate) mod trace;

use rootle_collector::{ConfigError, Heap};

/// Starts what the environment asks for.
pub(crate) fn start(heap: &Heap) -> Result<(), ConfigError> {
    trace::start()?;
    snapshot::start()?;
    if heap.config().stress.is_some() {
        stale::start();
    }
    Ok(())
}
