//! Heap snapshots: on request, and under `ROOTLE_SNAPSHOT` when memory runs out.

mod chrome;
mod graph;

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::fs::File;
use std::io::{self, BufWriter};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rootle_collector::{ConfigError, Mutator, Origin};
use rootle_stackmap::unwind::{CodeAddress, ReturnAddress, Symbolizer};

use self::graph::Graph;
use super::destination::Destination;
use crate::arch::Frame;
use crate::code::without_cancellation;
use crate::entry::{Entry, Step, export_entry};
use crate::fatal;
use crate::thread::Thread;

const FUNCTION: &str = "rootle_write_heap_snapshot";

static WHEN_EXHAUSTED: OnceLock<Destination> = OnceLock::new();

export_entry! {
    fn rootle_write_heap_snapshot(path: *const c_char) -> c_int = Entry::new(on_request);
}

pub(super) fn start() -> Result<(), ConfigError> {
    if let Some(destination) = Destination::from_variable("ROOTLE_SNAPSHOT")? {
        WHEN_EXHAUSTED.get_or_init(|| destination);
    }
    Ok(())
}

fn on_request(frame: &Frame) -> Step {
    let [path] = frame.leading();
    if path == 0 {
        fatal::misuse(format_args!("{FUNCTION} was given NULL for its path"));
    }
    let is_written = Thread::current().with_mutator(FUNCTION, |mutator| {
        // SAFETY: the program gave a string. It is copied before anything can move.
        let path = unsafe { CStr::from_ptr(std::ptr::with_exposed_provenance(path)) };
        write_or_warn(mutator, frame, &PathBuf::from(OsStr::from_bytes(path.to_bytes())))
    });
    Step::Return(if is_written { 0 } else { usize::MAX })
}

/// Memory has run out for the call in `frame`. Only the first time is kept.
pub(crate) fn note_exhaustion(frame: &Frame) {
    // Relaxed: it guards no memory.
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    if let Some(destination) = WHEN_EXHAUSTED.get().filter(|_| !IS_TAKEN.swap(true, Relaxed)) {
        Thread::current()
            .with_mutator(FUNCTION, |mutator| write_or_warn(mutator, frame, &destination.path()));
    }
}

fn write_or_warn(mutator: &Mutator, frame: &Frame, path: &Path) -> bool {
    let mut outcome = Ok(());
    without_cancellation(|| outcome = write(mutator, frame, path));
    outcome
        .inspect_err(|error| {
            fatal::warn(format_args!("cannot write the heap snapshot {}: {error}", path.display()))
        })
        .is_ok()
}

fn write(mutator: &Mutator, frame: &Frame, path: &Path) -> io::Result<()> {
    let mut graph = Graph::default();
    if !mutator.inspect(frame.top(), |snapshot| graph = Graph::copy(snapshot)) {
        return Err(io::Error::other("a thread is in a region without collection"));
    }
    // Writing takes seconds, and needs nothing of the heap.
    mutator.enter_blocking(frame.top());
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
