//! Describes each frame of a walk to `rootle_visit_frames`.

use std::ffi::{c_int, c_void};

use rootle_stackmap::unwind::{Frame, Words};
use rootle_stackmap::{FrameView, Root, RootVisitor, WalkError};

pub(super) type VisitFrame = unsafe extern "C" fn(*const FrameRecord, *mut c_void) -> c_int;

/// `rootle_root`.
#[repr(C)]
struct RootRecord {
    slot: *mut usize,
    base: usize,
}

/// `rootle_frame`.
#[derive(Default)]
#[repr(C)]
pub(super) struct FrameRecord {
    return_address: usize,
    cfa: usize,
    managed: u64,
    id: u64,
    roots: *const RootRecord,
    root_count: usize,
    deopt_values: *const u64,
    deopt_count: usize,
}

/// A frame's roots come after it, so it goes to the program when the next one begins.
pub(super) struct FrameReporter {
    visit: VisitFrame,
    data: *mut c_void,
    pending: Option<FrameRecord>,
    roots: Vec<RootRecord>,
    deopt_values: Vec<u64>,
    /// The visits go on while this is `Ok(0)`.
    verdict: Result<c_int, WalkError>,
}

impl FrameReporter {
    /// # Safety
    /// `visit` must be safe to call with any frame and `data`.
    pub unsafe fn new(visit: VisitFrame, data: *mut c_void) -> Self {
        Self {
            visit,
            data,
            pending: None,
            roots: Vec::new(),
            deopt_values: Vec::new(),
            verdict: Ok(0),
        }
    }

    /// What the program's visitor last returned. Frames past the one it stopped at do not matter.
    pub fn finish(mut self, walked: Result<usize, WalkError>) -> Result<c_int, WalkError> {
        if self.verdict == Ok(0) {
            walked?;
            self.deliver();
        }
        self.verdict
    }

    fn deliver(&mut self) {
        if let (Some(frame), Ok(0)) = (self.pending.take(), &self.verdict) {
            let (roots, root_count) = (self.roots.as_ptr(), self.roots.len());
            let (deopt_values, deopt_count) = (self.deopt_values.as_ptr(), self.deopt_values.len());
            let frame = FrameRecord { roots, root_count, deopt_values, deopt_count, ..frame };
            // SAFETY: as `new` demands.
            self.verdict = Ok(unsafe { (self.visit)(&raw const frame, self.data) });
        }
        self.roots.clear();
        self.deopt_values.clear();
    }
}

impl RootVisitor for FrameReporter {
    const ENTERS_FRAMES: bool = true;

    fn enter_frame(&mut self, view: &FrameView<'_>) {
        self.deliver();
        if self.verdict != Ok(0) {
            return;
        }
        let Frame { address, cfa, .. } = view.frame();
        let statepoint = view.statepoint();
        for location in statepoint.iter().flat_map(|statepoint| statepoint.deopt()) {
            match location
                .map_err(|cause| WalkError::Record(address, cause))
                .and_then(|location| view.read(location))
            {
                Ok(value) => self.deopt_values.push(value),
                Err(error) => self.verdict = Err(error),
            }
        }
        self.pending = Some(FrameRecord {
            return_address: address.get(),
            cfa: cfa.0,
            managed: view.is_managed().into(),
            id: statepoint.map_or(0, |statepoint| statepoint.id),
            ..FrameRecord::default()
        });
    }

    fn exact(&mut self, root: Root, _: &Frame) {
        self.roots.push(RootRecord { slot: root.slot.as_ptr(), base: root.base });
    }

    fn ambiguous(&mut self, _: Words, _: &Frame) {}
}
