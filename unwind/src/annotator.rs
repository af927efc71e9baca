//! How a client keeps its own facts about a call site in the same cache as its plan.

use std::ops::Range;

use crate::cfi::Row;
use crate::{Architecture, CodeAddress, UnwindError};

/// A place in the code, as it is first met.
#[derive(Clone, Debug)]
pub struct CallSite<'a> {
    /// The instruction set.
    pub architecture: &'static Architecture,
    /// Where the frame resumes.
    pub address: CodeAddress,
    /// The code of its function, in place. Empty in a trampoline without an FDE.
    pub code: &'a [u8],
    /// Its CFI row.
    pub row: &'a Row,
}

/// What an [`Annotator`] says of a call site.
#[derive(Clone, Debug)]
pub struct Annotation<Note> {
    /// Given to the visitor at every frame that resumes there.
    pub note: Note,
    /// Whether the visitor needs [`crate::FrameDetail`] there. Frames without it are much cheaper.
    pub needs_detail: bool,
    /// Whether the stack pointer matters here, and the call's convention lets a tail call change the
    /// size of the stack arguments, as LLVM's `tailcc` does.
    pub may_resize_arguments: bool,
}

/// Computes a note for each call site, once.
pub trait Annotator {
    /// What is kept with the plan.
    type Note;
    /// What a walk fails with.
    type Error: From<UnwindError>;

    /// The note for a call site.
    fn annotate(&self, site: &CallSite<'_>) -> Result<Annotation<Self::Note>, Self::Error>;

    /// Whether the annotator is sure to be changed before this module is unloaded, so that plans
    /// for its code can outlive a session.
    fn tracks_module(&self, _module: &Range<usize>) -> bool {
        false
    }

    /// Roughly how many call sites there are, to size the cache.
    fn call_sites(&self) -> usize {
        0
    }
}

/// No notes: plain unwinding.
impl Annotator for () {
    type Note = ();
    type Error = UnwindError;

    fn annotate(&self, _: &CallSite<'_>) -> Result<Annotation<()>, UnwindError> {
        Ok(Annotation { note: (), needs_detail: false, may_resize_arguments: false })
    }
}
