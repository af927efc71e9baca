//! From a code address to its plan.

mod unwinder;

use std::sync::{Arc, OnceLock};

use unwinder::LastingPlans;
pub use unwinder::Unwinder;

use crate::cfi::{Fde, Row, RowContext};
use crate::modules::{self, Module, ModuleList};
use crate::plan::{Plan, Step};
use crate::plan_table::PlanTable;
use crate::shortcuts::Shortcuts;
use crate::{
    Annotation, Annotator, Architecture, CallSite, CodeAddress, ReturnAddress, StepError,
    UnwindError, without_cfi,
};

const PASSING_BUCKETS: usize = 256;

/// A set of walks over stacks that were all stopped before it began, such as those of one
/// collection. Threads may share one.
pub struct Session<'a, A: Annotator> {
    unwinder: &'a Unwinder<A>,
    lasting: &'a LastingPlans<A::Note>,
    /// For code in `modules`.
    passing: OnceLock<PlanTable<A::Note>>,
    /// Libraries that may be unloaded without our knowing, once the stacks run again.
    modules: ModuleList,
}

pub(crate) struct CompiledSite<Note> {
    pub row: Row,
    pub annotation: Annotation<Note>,
    lasting: bool,
}

/// What the CFI says of one code address.
struct Found<'a> {
    row: Row,
    /// The code of its function. Empty if it has no FDE.
    code: &'a [u8],
    /// Whether a plan for it may outlive the session.
    lasting: bool,
}

impl<'a, A: Annotator> Session<'a, A> {
    pub(crate) fn new(unwinder: &'a Unwinder<A>) -> Self {
        Self {
            unwinder,
            lasting: unwinder.plans(),
            passing: OnceLock::new(),
            modules: ModuleList::default(),
        }
    }

    /// The instruction set.
    #[inline]
    pub fn architecture(&self) -> &'static Architecture {
        self.unwinder.architecture
    }

    /// The unwinder's annotator.
    pub fn annotator(&self) -> &'a A {
        self.unwinder.annotator()
    }

    /// The cached row and note of a return address, compiled now if need be.
    pub fn call_site(&self, address: ReturnAddress) -> Result<(&Row, &A::Note), A::Error> {
        self.plan(ReturnAddress(address.0 & self.address_mask()))
            .map(|plan| (&*plan.row, &plan.note))
    }

    /// Calls `read` with the call site at a code address, found anew.
    pub fn with_call_site<T>(
        &self,
        address: CodeAddress,
        read: impl FnOnce(&CallSite<'_>) -> T,
    ) -> Result<T, UnwindError> {
        let Found { row, code, .. } =
            self.find(address).map_err(|cause| UnwindError { address, cause })?;
        Ok(read(&CallSite { architecture: self.architecture(), address, code, row: &row }))
    }

    /// Calls `read` with the FDE that covers a code address, and with all the code that it covers.
    pub fn with_fde<T>(
        &self,
        address: CodeAddress,
        read: impl FnOnce(&Fde<'_>, &[u8]) -> T,
    ) -> Result<T, UnwindError> {
        self.find_fde(address.for_lookup(), |fde, code, _| read(fde, code))
            .map_err(|cause| UnwindError { address, cause })
    }

    #[inline]
    pub(crate) fn address_mask(&self) -> usize {
        self.unwinder.address_mask
    }

    #[inline]
    pub(crate) fn shortcuts(&self) -> &Shortcuts<A::Note> {
        &self.lasting.shortcuts
    }

    #[inline]
    pub(crate) fn plan(&self, address: ReturnAddress) -> Result<&Plan<A::Note>, A::Error> {
        match self.shortcuts().get(address, usize::MAX) {
            Some((plan, _)) => Ok(plan),
            None => self.known_plan(address).map_or_else(|| self.new_plan(address), Ok),
        }
    }

    /// The plan for an address that has no shortcut, if there is one. It gets the shortcut.
    #[cold]
    #[inline(never)]
    pub(crate) fn known_plan(&self, address: ReturnAddress) -> Option<&Plan<A::Note>> {
        let Some(plan) = self.lasting.table.get(address) else {
            return self.passing.get()?.get(address);
        };
        // SAFETY: the plan is in the table that is dropped together with the shortcuts.
        unsafe { self.shortcuts().set(plan) };
        Some(plan)
    }

    #[cold]
    fn new_plan(&self, address: ReturnAddress) -> Result<&Plan<A::Note>, A::Error> {
        let CompiledSite { row, annotation, lasting } =
            self.compile(CodeAddress::Return(address))?;
        let step = Step::compile(&row, self.architecture(), &annotation, lasting);
        let table = if lasting {
            self.unwinder.jit.note_plan(address);
            &self.lasting.table
        } else {
            self.passing.get_or_init(|| PlanTable::with_buckets(PASSING_BUCKETS))
        };
        Ok(table.insert(address, step, row, annotation.note))
    }

    #[cold]
    pub(crate) fn compile(&self, address: CodeAddress) -> Result<CompiledSite<A::Note>, A::Error> {
        let Found { row, code, lasting } =
            self.find(address).map_err(|cause| UnwindError { address, cause })?;
        let site = CallSite { architecture: self.architecture(), address, code, row: &row };
        let annotation = self.annotator().annotate(&site)?;
        Ok(CompiledSite { row, annotation, lasting })
    }

    fn find(&self, address: CodeAddress) -> Result<Found<'_>, StepError> {
        let architecture = self.architecture();
        let without_fde = |row, lasting| Ok(Found { row, code: &[], lasting });
        if self.unwinder.fiber_end == Some(ReturnAddress(address.get())) {
            return without_fde(Row::outermost(architecture.stack_pointer), true);
        }
        let lookup = address.for_lookup();
        let found = self.find_fde(lookup, |fde, code, lasting| {
            Ok(Found { row: fde.row(lookup as u64, &mut RowContext::default())?, code, lasting })
        });
        let found = found.flatten();
        // Older kernels give the trampoline CFI that recovers only two registers.
        if found.as_ref().map_or(true, |found| found.row.is_signal)
            && let Some((code, row)) = architecture.signal_trampoline
            && self.unwinder.permanent.is_some()
            && modules::code_is_at(address.get(), code)
        {
            return without_fde(row(), true);
        }
        if let Err(StepError::NoCfi) = found
            && let Some((module, lasting)) = self.module(lookup)
            && let Some(row) = without_cfi::row(&module, address)
        {
            return without_fde(row, lasting);
        }
        found
    }

    pub(crate) fn find_fde<'s, T>(
        &'s self,
        address: usize,
        read: impl FnOnce(&Fde<'_>, &'s [u8], bool) -> T,
    ) -> Result<T, StepError> {
        let (module, lasting);
        let (fde, lasting) = match self.unwinder.jit.find(self.architecture(), address)? {
            Some(fde) => (fde, true),
            None => {
                (module, lasting) = self.module(address).ok_or(StepError::UnknownCode)?;
                (module.fde(address)?, lasting)
            }
        };
        let code = fde.code();
        // SAFETY: a module checks that it holds the code of its FDEs, and whoever registers CFI
        // promises that its code is readable. Both stay while a frame of theirs is stopped.
        let code = unsafe {
            std::slice::from_raw_parts(
                std::ptr::with_exposed_provenance(code.start as usize),
                (code.end - code.start) as usize,
            )
        };
        Ok(read(&fde, code, lasting))
    }

    /// The module that holds `address`, and whether plans for it may last.
    fn module(&self, address: usize) -> Option<(Arc<Module>, bool)> {
        let Unwinder { permanent, tracked, .. } = self.unwinder;
        if let Some(module) = permanent.as_ref()?.find(address).or_else(|| tracked.find(address)) {
            return Some((module, true));
        }
        if let Some(module) = self.modules.find(address) {
            return Some((module, false));
        }
        let module = Arc::new(Module::containing(address)?);
        let lasting = self.annotator().tracks_module(&module.addresses());
        if lasting { tracked } else { &self.modules }.add(Arc::clone(&module));
        Some((module, lasting))
    }
}
