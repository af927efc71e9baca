//! What lasts from one walk to the next.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use crate::cfi::CfiError;
use crate::modules::{JitCode, ModuleList};
use crate::plan_table::PlanTable;
use crate::shortcuts::Shortcuts;
use crate::{Annotator, Architecture, NATIVE, ReturnAddress, Session};

/// Few call sites are ever on a stack in a walk, and most lookups never reach the buckets.
const CALL_SITES_PER_BUCKET: usize = 8;
const MIN_BUCKETS: usize = 1024;

/// The CFI of a process, and the plans compiled from it. Threads may share one.
pub struct Unwinder<A: Annotator = ()> {
    pub(crate) architecture: &'static Architecture,
    pub(crate) address_mask: usize,
    pub(crate) fiber_end: Option<ReturnAddress>,
    /// `None` if only registered code is known.
    pub(crate) permanent: Option<ModuleList>,
    /// Modules that the annotator tracks.
    pub(crate) tracked: ModuleList,
    pub(crate) jit: JitCode,
    annotator: A,
    plans: OnceLock<LastingPlans<A::Note>>,
}

pub(crate) struct LastingPlans<Note> {
    pub table: PlanTable<Note>,
    pub shortcuts: Shortcuts<Note>,
}

impl<A: Annotator> Unwinder<A> {
    /// An unwinder for this process. This is the only call that takes the dynamic loader's lock.
    /// Libraries loaded later are found when they are met.
    pub fn new(annotator: A) -> Self {
        Self {
            fiber_end: crate::capture::fiber_end(),
            permanent: Some(ModuleList::permanent()),
            ..Self::isolated(NATIVE, annotator)
        }
    }

    /// An unwinder that knows only the code registered with it, which may be for any architecture.
    pub fn isolated(architecture: &'static Architecture, annotator: A) -> Self {
        Self {
            architecture,
            address_mask: (architecture.address_mask)(),
            fiber_end: None,
            permanent: None,
            tracked: ModuleList::default(),
            jit: JitCode::default(),
            annotator,
            plans: OnceLock::new(),
        }
    }

    /// Begins a set of walks. Plans for libraries that could be unloaded unseen last only as long
    /// as the session, so that none is ever stale.
    pub fn session(&self) -> Session<'_, A> {
        Session::new(self)
    }

    /// Adds the CFI of code that a JIT made. The section's relocations must have been applied.
    ///
    /// # Safety
    /// The section and its code must stay readable and in place until it is unregistered.
    pub unsafe fn register_eh_frame(&mut self, section: *const [u8]) -> Result<(), CfiError> {
        // SAFETY: the caller's promise.
        let index = JitCode::index(self.architecture, unsafe { &*section })?;
        self.unregister_eh_frame(section.cast());
        let is_known = |code: &Range<u64>| {
            let mut modules = self.permanent.iter().chain([&self.tracked]);
            self.jit.section_over(code.clone()).is_some()
                || modules.any(|list| list.find(code.start as usize).is_some())
        };
        if index.entries().iter().any(|(code, _)| is_known(code)) {
            self.forget_plans();
        }
        // SAFETY: the caller's promise.
        unsafe { self.jit.register(section, index) };
        Ok(())
    }

    /// Removes the section that begins at `start`. Returns whether there was one.
    pub fn unregister_eh_frame(&mut self, start: *const u8) -> bool {
        self.forget_plans_of(start.addr());
        self.jit.unregister(start)
    }

    /// The annotator.
    pub fn annotator(&self) -> &A {
        &self.annotator
    }

    /// The annotator, to change only what it says of the functions that `affected` returns. If
    /// their CFI was registered, the plans for all other code are kept. It is not asked while
    /// there are no plans or no such CFI, and may answer `None` if it cannot tell.
    pub fn annotator_for(&mut self, affected: impl FnOnce(&A) -> Option<Vec<usize>>) -> &mut A {
        let section_of = |function| self.jit.section_over(function..function.saturating_add(1));
        let may_keep = self.plans.get().is_some() && !self.jit.is_empty();
        let functions = may_keep.then(|| affected(&self.annotator)).flatten();
        let sections: Option<BTreeSet<_>> =
            functions.and_then(|all| all.into_iter().map(|it| section_of(it as u64)).collect());
        match sections {
            Some(sections) => sections.into_iter().for_each(|start| self.forget_plans_of(start)),
            None => self.forget_plans(),
        }
        &mut self.annotator
    }

    pub(crate) fn plans(&self) -> &LastingPlans<A::Note> {
        self.plans.get_or_init(|| {
            let buckets = MIN_BUCKETS.max(self.annotator.call_sites() / CALL_SITES_PER_BUCKET);
            LastingPlans { table: PlanTable::with_buckets(buckets), shortcuts: Shortcuts::new() }
        })
    }

    /// For the code of the registered section at `start`.
    fn forget_plans_of(&mut self, start: usize) {
        let addresses = self.jit.take_planned(start);
        let Some(plans) = self.plans.get_mut() else { return };
        addresses.into_iter().for_each(|address| plans.table.withdraw(address));
        if plans.table.is_mostly_withdrawn() {
            plans.shortcuts = Shortcuts::new();
            plans.table.compact();
        }
    }

    fn forget_plans(&mut self) {
        self.plans.take();
        self.tracked = ModuleList::default();
    }
}
