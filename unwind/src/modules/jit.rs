//! CFI that was registered by hand, for code that belongs to no module.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::Architecture;
use crate::cfi::{CfiError, EhFrame, Fde, FdeIndex};

#[derive(Default)]
pub(crate) struct JitCode {
    /// By the section's address.
    sections: BTreeMap<usize, Section>,
    /// From the start of each function to the address of its section.
    functions: BTreeMap<u64, usize>,
}

struct Section {
    length: usize,
    index: FdeIndex,
}

impl JitCode {
    /// # Safety
    /// The section must stay readable until it is unregistered.
    pub unsafe fn register(
        &mut self,
        architecture: &Architecture,
        section: *const [u8],
    ) -> Result<(), CfiError> {
        let start = section.expose_provenance();
        // SAFETY: the caller's promise.
        let index = EhFrame::new(architecture, unsafe { &*section }, start as u64).index()?;
        let is_impossible =
            |code: &Range<u64>| code.start == 0 || u32::try_from(code.end - code.start).is_err();
        if let Some(&(_, offset)) = index.entries().iter().find(|(code, _)| is_impossible(code)) {
            return Err(CfiError::BadRange(offset));
        }
        self.unregister(section.cast());
        self.functions.extend(index.entries().iter().map(|(code, _)| (code.start, start)));
        self.sections.insert(start, Section { length: section.len(), index });
        Ok(())
    }

    pub fn unregister(&mut self, start: *const u8) -> bool {
        let Some(section) = self.sections.remove(&start.addr()) else {
            return false;
        };
        for (code, _) in section.index.entries() {
            if self.functions.get(&code.start) == Some(&start.addr()) {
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
        let Some((_, &start)) = self.functions.range(..=address as u64).next_back() else {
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
