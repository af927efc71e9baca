//! The crate's front door.

use rootle_unwind::cfi::CfiError;
use rootle_unwind::{
    Architecture, CodeAddress, Frame, FrameVisitor, Obstacle, Reach, ReturnAddress, Start,
    StepError, Unwinder,
};

use crate::format::TableEntry;
use crate::frame_roots::FrameRoots;
use crate::index::Sections;
use crate::scan::Scan;
use crate::{RootVisitor, Survey, WalkError, survey};

/// The stack maps and CFI of a process, and the plans compiled from them.
///
/// Walks share it and changes need it alone, so keep it in a lock if libraries come and go.
pub struct Walker {
    unwinder: Unwinder<Sections>,
}

impl Default for Walker {
    fn default() -> Self {
        Self::new()
    }
}

impl Walker {
    /// A walker for this process, with no stack maps yet. This is the only call that takes the
    /// dynamic loader's lock (that of `dl_iterate_phdr`), so make it before stopping any thread.
    pub fn new() -> Self {
        Self { unwinder: Unwinder::new(Sections::default()) }
    }

    /// A walker that knows only the CFI registered with it, which may be for any architecture.
    pub fn isolated(architecture: &'static Architecture) -> Self {
        Self { unwinder: Unwinder::isolated(architecture, Sections::default()) }
    }

    /// Adds a section of stack maps. Nothing is read until a walk needs it. Registrations of one
    /// section nest.
    ///
    /// # Safety
    /// The section must stay readable and unchanged until it is unregistered, which must happen
    /// before its code is unloaded.
    pub unsafe fn register_section(&mut self, section: *const [u8]) {
        // SAFETY: the caller's promise.
        unsafe { self.register(section.cast(), Some(section.len())) }
    }

    /// Adds one object's map, such as its `__LLVM_StackMaps`, whose length is not known.
    ///
    /// # Safety
    /// As for [`Self::register_section`], and the map must be whole.
    pub unsafe fn register_map(&mut self, map: *const u8) {
        // SAFETY: the caller's promise.
        unsafe { self.register(map, None) }
    }

    /// # Safety
    /// As for [`Self::register_section`]. Without a length it must be a whole map.
    unsafe fn register(&mut self, start: *const u8, length: Option<usize>) {
        // SAFETY: the caller's promise.
        unsafe {
            let sections = self.unwinder.annotator_for(|_| Sections::described(start, length));
            sections.register(start, length);
        }
    }

    /// Undoes one registration of the section or map at `start`. Returns whether there was one.
    pub fn unregister_section(&mut self, start: *const u8) -> bool {
        self.unwinder.annotator_for(|sections| sections.functions_of(start)).unregister(start)
    }

    /// Makes these all the entries of `ocaml` and `erlang` frame tables that `module` has. That is any
    /// number which tells it from other modules. Give none before its code is unloaded.
    pub fn set_frame_tables(&mut self, module: usize, entries: Vec<TableEntry>) {
        if !entries.is_empty() || self.has_frame_tables(module) {
            self.unwinder.annotator_for(|_| None).tables.set(module, entries);
        }
    }

    /// Whether `module` has any such entries.
    pub fn has_frame_tables(&self, module: usize) -> bool {
        self.unwinder.annotator().tables.contains(module)
    }

    /// Adds the CFI of code that a JIT made. Its stack maps go to [`Self::register_section`].
    ///
    /// # Safety
    /// The section and its code must stay readable and in place until it is unregistered.
    pub unsafe fn register_eh_frame(&mut self, section: *const [u8]) -> Result<(), CfiError> {
        // SAFETY: the caller's promise.
        unsafe { self.unwinder.register_eh_frame(section) }
    }

    /// Removes the `.eh_frame` section that begins at `start`. Returns whether there was one.
    pub fn unregister_eh_frame(&mut self, start: *const u8) -> bool {
        self.unwinder.unregister_eh_frame(start)
    }

    /// Whether `test` holds for the address of every map in the registered sections, and there is
    /// no frame table. This indexes the sections, as the first walk would.
    pub fn all_maps(&self, test: impl FnMut(*const u8) -> bool) -> Result<bool, WalkError> {
        self.unwinder.annotator().all_maps(test)
    }

    /// Begins the walks of one collection. Call it after the stacks have stopped, and drop it
    /// before they run again.
    pub fn session(&self) -> Session<'_> {
        Session(self.unwinder.session())
    }
}

/// The walks of one collection. Threads may share it, each walking other stacks.
pub struct Session<'a>(rootle_unwind::Session<'a, Sections>);

impl Session<'_> {
    /// Visits the roots of every frame from `start` to the end of its stack. Returns the number of frames.
    ///
    /// # Safety
    /// The frames must have been stopped since before the session began, and stay so. Either their
    /// CFI and stack maps are true, or `start` has bounds that are readable.
    pub unsafe fn walk(
        &self,
        start: &Start,
        visitor: &mut impl RootVisitor,
    ) -> Result<usize, WalkError> {
        // SAFETY: the caller's promise.
        unsafe { self.0.walk(start, &mut Scan::new(&self.0, start.bounds(), visitor)) }
    }

    /// Like [`Self::walk`], but goes no further than a signal frame, and says where it has got to.
    /// A collector that can pin may take the registers and the stack from there on as ambiguous.
    /// The visitor may also end this walk, at a [watermark](RootVisitor::watermark).
    ///
    /// # Safety
    /// As for [`Self::walk`].
    pub unsafe fn walk_to_obstacle(
        &self,
        start: &Start,
        visitor: &mut impl RootVisitor,
    ) -> Reach<WalkError> {
        let mut scan = Scan::new(&self.0, start.bounds(), visitor);
        // SAFETY: the caller's promise.
        let mut reach = unsafe { self.0.walk_to_obstacle(start, scan.ending_at_watermarks()) };
        reach.obstacle.take_if(|it| matches!(it, Obstacle::Error(WalkError::Watermark)));
        reach
    }

    /// Steps from `start`, at any instruction, to the nearest managed frame. `classify` gets the
    /// address of a function that has no stack map.
    ///
    /// # Safety
    /// The bounds of `start` must be readable.
    pub unsafe fn survey(
        &self,
        start: &Start,
        classify: &dyn Fn(usize) -> survey::Unmapped,
    ) -> Survey {
        // SAFETY: the caller's promise.
        unsafe { survey::survey(&self.0, start, classify) }
    }

    /// Whether a frame that returns to `address` may be walked: false only for a call without a
    /// record in a managed function. Anything else wrong with it is left for a walk to report.
    pub fn is_safepoint(&self, address: ReturnAddress) -> bool {
        !matches!(self.0.call_site(address), Ok((_, FrameRoots::Unrecorded)))
    }

    /// Gives `visit` the return address of each frame from `start` outward, until it returns false
    /// or an obstacle comes. Returns whether the stack's end was reached.
    ///
    /// # Safety
    /// As for [`Self::walk`].
    pub unsafe fn follow_calls(&self, start: &Start, visit: impl FnMut(usize) -> bool) -> bool {
        struct Calls<F>(F);
        impl<F: FnMut(usize) -> bool> FrameVisitor<Sections> for Calls<F> {
            #[inline(always)]
            fn frame(&mut self, frame: Frame, _: &FrameRoots) -> Result<(), WalkError> {
                // Only an error ends a walk between detailed frames.
                let enough = || WalkError::step(frame.address, StepError::OutsideStack(frame.sp.0));
                self.0(frame.address.get()).then_some(()).ok_or_else(enough)
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.0.walk_to_obstacle(start, &mut Calls(visit)) }.obstacle.is_none()
    }

    /// The code address of every frame from `start` outward, as far as they can be stepped.
    ///
    /// # Safety
    /// As for [`Self::walk`].
    pub unsafe fn backtrace(&self, start: &Start) -> Vec<CodeAddress> {
        let mut addresses = Vec::new();
        // SAFETY: the caller's promise.
        if let Err(WalkError::Unwind(error)) = unsafe { self.0.walk(start, &mut addresses) } {
            addresses.push(error.address);
        }
        addresses
    }
}
