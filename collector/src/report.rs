//! What each collection did, and the running totals.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How much of the heap a collection traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CollectionKind {
    /// The objects allocated since the last collection.
    Minor,
    /// Everything.
    Full,
}

/// Why a collection ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The nursery was used up.
    Allocation,
    /// The program asked.
    Request,
    /// `ROOTLE_STRESS` asked.
    Stress,
    /// The collection before it left no room for an allocation.
    Shortage,
    /// The heap grew much faster than it could be marked beside the program.
    Overrun,
    /// The collection before it left a few objects in many blocks.
    Fragmentation,
}

/// One collection. It displays as its `ROOTLE_LOG` line.
#[derive(Clone, Debug)]
pub struct Report {
    /// 1 for the first.
    pub number: u64,
    /// Minor or full.
    pub kind: CollectionKind,
    /// Why it ran.
    pub cause: Cause,
    /// When the threads were asked to stop, or the collection before it in the same pause ended.
    pub started: Instant,
    /// From then until all had stopped.
    pub stop: Duration,
    /// Finding the roots.
    pub root_scan: Duration,
    /// Tracing from them, weak references and finalizers included.
    pub trace: Duration,
    /// From start to end.
    pub pause: Duration,
    /// The bytes allocated since the collection before.
    pub allocated_bytes: usize,
    /// The bytes of the objects that it reached: in a minor collection, of the young ones.
    pub survived_bytes: usize,
    /// How many objects it evacuated.
    pub objects_moved: u64,
    /// The frames that the host walked.
    pub frames: u64,
    /// The memory that the heap holds afterwards.
    pub heap_bytes: usize,
    /// The threads that traced.
    pub workers: usize,
    /// Whether the young survivors have become old.
    pub has_promoted: bool,
    /// The sparse old blocks that it evacuated, as a step of compaction.
    pub compacted_bytes: usize,
    /// The end of the pause, which it spent on marking the old objects a little further.
    pub marking: Duration,
    /// The cycle of such marking that it has ended, if any.
    pub marked: Option<Marked>,
}

/// A cycle in which the old objects were marked and swept beside the program.
#[derive(Clone, Copy, Debug)]
pub struct Marked {
    /// From start to end.
    pub length: Duration,
    /// The part of that in which a helper worked on it.
    pub beside_program: Duration,
    /// The objects that were old when it began, and that it reached.
    pub live_bytes: usize,
}

impl fmt::Display for CollectionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Full { "full" } else { "minor" })
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Allocation => "allocation",
            Self::Request => "request",
            Self::Stress => "stress",
            Self::Shortage => "shortage",
            Self::Overrun => "overrun",
            Self::Fragmentation => "fragmentation",
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "collection {} {}", self.number, self.kind)?;
        for (name, time) in [("pause", self.pause), ("stop", self.stop), ("roots", self.root_scan)]
        {
            write!(f, " {name}_us={}.{}", time.as_micros(), time.subsec_nanos() / 100 % 10)?;
        }
        let sizes = [self.allocated_bytes, self.survived_bytes, self.heap_bytes];
        for (name, bytes) in ["allocated", "survived", "heap"].into_iter().zip(sizes) {
            write!(f, " {name}_kb={}", bytes.div_ceil(1024))?;
        }
        write!(f, " moved={} frames={}", self.objects_moved, self.frames)?;
        write!(f, " workers={} cause={}", self.workers, self.cause)?;
        if self.compacted_bytes != 0 {
            write!(f, " compacted_kb={}", self.compacted_bytes / 1024)?;
        }
        if !self.marking.is_zero() {
            write!(f, " marking_us={}", self.marking.as_micros())?;
        }
        let Some(Marked { length, live_bytes, .. }) = self.marked else { return Ok(()) };
        write!(f, " marked_kb={} cycle_us={}", live_bytes.div_ceil(1024), length.as_micros())
    }
}

/// Totals over all collections. They are written in pauses and order nothing.
#[derive(Default)]
pub(crate) struct Totals {
    pub collections: AtomicU64,
    pub full_collections: AtomicU64,
    pub aging_collections: AtomicU64,
    pub marking_cycles: AtomicU64,
    pub compaction_steps: AtomicU64,
    pub pauses_over_goal: AtomicU64,
    pub objects_moved: AtomicU64,
    pub live_bytes: AtomicU64,
    pub allocated_bytes: AtomicU64,
    pub frames_walked: AtomicU64,
    pub noted_words_read: AtomicU64,
    pub root_scan_ns: AtomicU64,
    pub stop_total_ns: AtomicU64,
    pub pause_total_ns: AtomicU64,
    pub pause_max_ns: AtomicU64,
}

impl Totals {
    /// Adds a collection that ends `pause` after its pause began.
    pub fn add(&self, report: &Report, pause: Duration) {
        let nanoseconds = |time: Duration| time.as_nanos() as u64;
        self.collections.fetch_add(1, Relaxed);
        if report.kind == CollectionKind::Full {
            self.full_collections.fetch_add(1, Relaxed);
            self.live_bytes.store(report.survived_bytes as u64, Relaxed);
        }
        if let Some(marked) = report.marked {
            self.marking_cycles.fetch_add(1, Relaxed);
            self.live_bytes.store(marked.live_bytes as u64, Relaxed);
        }
        self.compaction_steps.fetch_add((report.compacted_bytes != 0).into(), Relaxed);
        self.aging_collections.fetch_add((!report.has_promoted).into(), Relaxed);
        self.objects_moved.fetch_add(report.objects_moved, Relaxed);
        self.allocated_bytes.fetch_add(report.allocated_bytes as u64, Relaxed);
        self.frames_walked.fetch_add(report.frames, Relaxed);
        self.root_scan_ns.fetch_add(nanoseconds(report.root_scan), Relaxed);
        self.stop_total_ns.fetch_add(nanoseconds(report.stop), Relaxed);
        self.pause_total_ns.fetch_add(nanoseconds(report.pause), Relaxed);
        self.pause_max_ns.fetch_max(nanoseconds(pause), Relaxed);
    }
}
