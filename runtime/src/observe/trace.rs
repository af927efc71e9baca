//! `ROOTLE_TRACE`: collections in the Trace Event format, which Perfetto and Chrome open.
//!
//! Each pause writes its events over the array's closing bracket, and a new bracket after them. So
//! the file is whole at all times, however the program ends.

use std::fmt::Write;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rootle_collector::{ConfigError, Marked, Report};

use super::destination::Destination;
use crate::fatal;
use crate::linux::cancellation::without_cancellation;
use crate::linux::task::Task;

const CLOSING: &str = "\n]\n";

/// No pause can begin while the thread that ran the last one is still writing it, since that thread
/// is running. So pauses order the relaxed fields, and there is no lock for `fork` to catch.
pub struct Trace {
    destination: Destination,
    epoch: Instant,
    /// The process that the file belongs to. A forked child begins one of its own.
    process: AtomicU32,
    /// Where [`CLOSING`] is.
    offset: AtomicU64,
    has_failed: AtomicBool,
}

impl Trace {
    pub(super) fn start() -> Result<Option<Self>, ConfigError> {
        Ok(Destination::from_variable("ROOTLE_TRACE")?.map(|destination| {
            let (process, offset, has_failed) = Default::default();
            let trace = Self { destination, epoch: Instant::now(), process, offset, has_failed };
            trace.record(&[]);
            trace
        }))
    }

    /// Adds the collections of one pause, on the thread that ran them.
    pub fn record(&self, collections: &[Report]) {
        if !self.has_failed.load(Relaxed)
            && let Err(error) = without_cancellation(|| self.append(collections))
        {
            self.has_failed.store(true, Relaxed);
            let path = self.destination.path();
            fatal::warn(format_args!(
                "cannot write {}, so ROOTLE_TRACE ends here: {error}",
                path.display()
            ));
        }
    }

    /// Opens the file each time, since programs close descriptors that they do not know.
    fn append(&self, collections: &[Report]) -> io::Result<()> {
        let (process, thread) = (std::process::id(), Task::current().id());
        let mut events = Events { text: String::new(), process, thread };
        let is_new = self.process.swap(process, Relaxed) != process;
        if is_new {
            self.offset.store(0, Relaxed);
            events.text = format!(
                r#"[{{"ph":"M","pid":{process},"tid":{thread},"name":"process_labels","args":{{"labels":"Rootle"}}}}"#
            );
        }
        for report in collections {
            events.collection(report, report.started.saturating_duration_since(self.epoch));
        }
        let offset = self.offset.fetch_add(events.text.len() as u64, Relaxed);
        let file = File::options()
            .write(true)
            .create(is_new)
            .truncate(is_new)
            .open(self.destination.path())?;
        file.write_all_at((events.text + CLOSING).as_bytes(), offset)
    }
}

struct Events {
    text: String,
    process: u32,
    thread: i32,
}

impl Events {
    fn collection(&mut self, report: &Report, start: Duration) {
        let Report {
            number,
            cause,
            allocated_bytes,
            survived_bytes,
            objects_moved,
            frames,
            workers,
            heap_bytes,
            ..
        } = report;
        let details = format!(
            r#""number":{number},"cause":"{cause}","allocated_bytes":{allocated_bytes},"survived_bytes":{survived_bytes},"objects_moved":{objects_moved},"frames":{frames},"workers":{workers}"#
        );
        self.slice(&format!("{} collection", report.kind), start, report.pause, &details);
        let mut elapsed = Duration::ZERO;
        for (name, length) in [
            ("stop the world", report.stop),
            ("find roots", report.root_scan),
            ("trace", report.trace),
        ] {
            self.slice(name, start + elapsed, length.min(report.pause.saturating_sub(elapsed)), "");
            elapsed = report.pause.min(elapsed + length);
        }
        if !report.marking.is_zero() {
            self.slice(
                "mark old objects",
                start + report.pause - report.marking,
                report.marking,
                "",
            );
        }
        if let Some(Marked { length, beside_program, live_bytes }) = report.marked {
            let details = format!(
                r#""beside_program_us":{},"live_bytes":{live_bytes}"#,
                microseconds(beside_program)
            );
            // It overlaps the pauses of all threads, so it gets a row of its own.
            let thread = std::mem::take(&mut self.thread);
            self.slice(
                "concurrent marking",
                (start + report.pause).saturating_sub(length),
                length,
                &details,
            );
            self.thread = thread;
        }
        self.event('C', "heap", start + report.pause, "", &format!(r#""bytes":{heap_bytes}"#));
    }

    fn slice(&mut self, name: &str, start: Duration, length: Duration, arguments: &str) {
        self.event('X', name, start, &format!(r#""dur":{},"#, microseconds(length)), arguments);
    }

    fn event(&mut self, phase: char, name: &str, time: Duration, more: &str, arguments: &str) {
        let Self { text, process, thread } = self;
        let _ = write!(
            text,
            ",\n{{\"ph\":\"{phase}\",\"cat\":\"gc\",\"name\":\"{name}\",\"pid\":{process},\"tid\":{thread},\"ts\":{},{more}\"args\":{{{arguments}}}}}",
            microseconds(time)
        );
    }
}

/// Exact, so that rounding cannot push a phase outside its collection.
fn microseconds(time: Duration) -> String {
    format!("{}.{:03}", time.as_micros(), time.as_nanos() % 1000)
}
