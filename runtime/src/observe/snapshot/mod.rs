//! Heap snapshots: on request, and under `ROOTLE_SNAPSHOT` when memory runs out.

mod chrome;
mod graph;

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rootle_collector::{ConfigError, Mutator, Origin};
use rootle_stackmap::unwind::{CodeAddress, ReturnAddress, Symbolizer};

use self::graph::Graph;
use super::destination::Destination;
use crate::fatal;
use crate::linux::cancellation::without_cancellation;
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

/// Collects, and writes the heap to `path`. Returns false after a message.
pub fn write_or_warn(mutator: &Mutator, frame: &StubFrame, path: &Path) -> bool {
    without_cancellation(|| write(mutator, frame, path))
        .inspect_err(|error| {
            fatal::warn(format_args!("cannot write the heap snapshot {}: {error}", path.display()))
        })
        .is_ok()
}

fn write(mutator: &Mutator, frame: &StubFrame, path: &Path) -> io::Result<()> {
    let mut graph = Graph::default();
    if !mutator.inspect(frame.top(), |snapshot| graph = Graph::copy(snapshot)) {
        return Err(io::Error::other("a thread is in a region without collection"));
    }
    // SAFETY: writing takes seconds, and needs nothing of the heap.
    unsafe { mutator.enter_blocking(frame.top()) };
    let mut symbolizer = Symbolizer::new();
    let written = File::create(path).and_then(|file| {
        chrome::write(BufWriter::new(file), &graph, |origin| name(&mut symbolizer, origin))
    });
    mutator.leave_blocking();
    written
}

fn name(symbolizer: &mut Symbolizer, origin: Origin) -> String {
    let address = match origin {
        Origin::Named(name) => return name.to_owned(),
        Origin::Frame(address) => CodeAddress::Return(ReturnAddress(address.get())),
    };
    let frames = symbolizer.frames(address);
    let place = match frames.first() {
        Some(frame) if frame.line.is_some() => {
            frames.iter().map(ToString::to_string).collect::<Vec<_>>().join(", inlined in ")
        }
        _ => symbolizer.describe(address),
    };
    format!("the frame of {place}")
}
