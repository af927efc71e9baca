//! Heap snapshots: on request, and under `ROOTLE_SNAPSHOT` when memory runs out.

mod chrome;
mod graph;
mod names;

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rootle_collector::{ConfigError, Mutator};
use rootle_stackmap::unwind::Symbolizer;

use self::graph::Graph;
use super::destination::Destination;
use super::profile::Profiler;
use crate::fatal;
use crate::linux::cancellation::without_cancellation;
use crate::linux::loader::Loader;
use crate::stub::StubFrame;

pub struct Snapshots {
    when_exhausted: Option<Destination>,
    /// Relaxed: it guards no memory.
    was_exhausted: AtomicBool,
}

impl Snapshots {
    pub(super) fn start() -> Result<Self, ConfigError> {
        let when_exhausted = Destination::from_variable("ROOTLE_SNAPSHOT")?;
        Ok(Self { when_exhausted, was_exhausted: AtomicBool::new(false) })
    }

    /// Memory has run out. The first time, this gives the path for a snapshot, if one is wanted.
    pub fn note_exhaustion(&self) -> Option<PathBuf> {
        let destination = self.when_exhausted.as_ref()?;
        (!self.was_exhausted.swap(true, Relaxed)).then(|| destination.path())
    }
}

/// Where a snapshot's names come from.
#[derive(Clone, Copy)]
pub struct Namers<'a> {
    pub loader: &'a Loader,
    pub profiler: Option<&'a Profiler>,
}

/// Collects, and writes the heap to `path`. Returns false after a message.
pub fn write_or_warn(mutator: &Mutator, frame: &StubFrame, namers: Namers, path: &Path) -> bool {
    without_cancellation(|| write(mutator, frame, namers, path))
        .inspect_err(|error| {
            fatal::warn(format_args!("cannot write the heap snapshot {}: {error}", path.display()))
        })
        .is_ok()
}

fn write(mutator: &Mutator, frame: &StubFrame, namers: Namers, path: &Path) -> io::Result<()> {
    let mut graph = Graph::default();
    if !mutator.inspect(frame.top(), |snapshot| graph = Graph::copy(snapshot)) {
        return Err(io::Error::other("a thread is in a region without collection"));
    }
    // SAFETY: writing takes seconds, and needs nothing of the heap.
    unsafe { mutator.enter_blocking(frame.top()) };
    let mut symbolizer = Symbolizer::new();
    graph.merge_roots(|origin| names::of_origin(&mut symbolizer, namers.loader, origin));
    let classes = names::of_classes(&graph, namers.profiler.map(Profiler::catalog));
    let written =
        File::create(path).and_then(|file| chrome::write(BufWriter::new(file), &graph, classes));
    mutator.leave_blocking();
    written
}
