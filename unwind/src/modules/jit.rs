//! CFI that was registered by hand, for code that belongs to no module.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::cfi::{CfiError, EhFrame, Fde, FdeIndex};
use crate::{Architecture, CodeAddress, ReturnAddress};

#[derive(Default)]
pub(crate) struct JitCode {
    /// By the section's address.
    sections: BTreeMap<usize, Section>,
    /// From the start of each function to its end, and to the address of its section.
    functions: BTreeMap<u64, (u64, usize)>,
}

struct Section {
    length: usize,
    index: FdeIndex,
    /// The addresses in its code that have lasting plans.
    planned: Mutex<Vec<ReturnAddress>>,
}

impl JitCode {
    /// Reads and checks a section for [`Self::register`].
    pub fn index(architecture: &Architecture, section: &[u8]) -> Result<FdeIndex, CfiError> {
        let index = EhFrame::new(architecture, section, section.as_ptr().addr() as u64).index()?;
        let is_impossible =
            |code: &Range<u64>| code.start == 0 || u32::try_from(code.end - code.start).is_err();
        match index.entries().iter().find(|(code, _)| is_impossible(code)) {
            Some(&(_, offset)) => Err(CfiError::BadRange(offset)),
            None => Ok(index),
        }
    }

    /// # Safety
    /// The section must stay readable until it is unregistered.
    pub unsafe fn register(&mut self, section: *const [u8], index: FdeIndex) {
        let start = section.expose_provenance();
        self.functions.extend(index.entries().iter().map(|(it, _)| (it.start, (it.end, start))));
        let planned = Mutex::default();
        self.sections.insert(start, Section { length: section.len(), index, planned });
    }

    pub fn is_empty(&self) -> bool {
        self.functions.is_empty()
    }

    /// The address of the section that covers any of `code`, if one does.
    pub fn section_over(&self, code: Range<u64>) -> Option<usize> {
        let (_, &(end, section)) = self.functions.range(..code.end).next_back()?;
        (code.start < end).then_some(section)
    }

    /// Remembers that there is a lasting plan for `address`, if it is in registered code.
    pub fn note_plan(&self, address: ReturnAddress) {
        let call = CodeAddress::Return(address).for_lookup() as u64;
        if let Some(start) = self.section_over(call..call.saturating_add(1)) {
            let planned = &self.sections[&start].planned;
            planned.lock().unwrap_or_else(PoisonError::into_inner).push(address);
        }
    }

    /// The addresses that have been noted in the code of the section at `start`.
    pub fn take_planned(&mut self, start: usize) -> Vec<ReturnAddress> {
        let planned = self.sections.get_mut(&start).map(|it| std::mem::take(&mut it.planned));
        planned.unwrap_or_default().into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn unregister(&mut self, start: *const u8) -> bool {
        let Some(section) = self.sections.remove(&start.addr()) else {
            return false;
        };
        for (code, _) in section.index.entries() {
            if self.functions.get(&code.start) == Some(&(code.end, start.addr())) {
                self.functions.remove(&code.start);
            }
        }
        true
    }

    pub fn find(
        &self,
        architecture: &Architecture,
        address: usize,
    ) -> Result<Option<Fde<'_>>, CfiError> {
        let Some((_, &(_, start))) = self.functions.range(..=address as u64).next_back() else {
            return Ok(None);
        };
        let section = &self.sections[&start];
        // SAFETY: the section is still registered, so it is readable.
        let bytes = unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance(start), section.length)
        };
        EhFrame::new(architecture, bytes, start as u64).find(&section.index, address as u64)
    }
}
