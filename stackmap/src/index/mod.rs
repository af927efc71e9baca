//! From a function's address to its records, in all registered sections.

mod function;
mod section;
mod tables;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub(crate) use function::{LowestSlots, MappedFunction};
use section::Section;
use tables::Tables;

use crate::WalkError;
use crate::root_list::RootList;

/// A record with one root takes this much.
const TYPICAL_RECORD_BYTES: usize = 88;

/// The registered sections.
#[derive(Default)]
pub(crate) struct Sections {
    by_start: BTreeMap<usize, Section>,
    pub tables: Tables,
    /// Sorted by the start of their code. Built at the first lookup after a change.
    spans: OnceLock<Result<Vec<Span>, WalkError>>,
    /// Many call sites have the same roots, and share one list.
    lists: Mutex<HashSet<Arc<RootList>>>,
}

/// The functions that one section describes.
struct Span {
    lowest: usize,
    /// The highest function of this span and of all before it.
    reach: usize,
    section: usize,
}

impl Sections {
    /// # Safety
    /// The bytes must stay readable until they are unregistered. Without a length they must be a whole map.
    pub unsafe fn register(&mut self, start: *const u8, length: Option<usize>) {
        if start.is_null() || length == Some(0) {
            return;
        }
        self.changed();
        // SAFETY: the caller's promise.
        let new = unsafe { Section::new(start, length) };
        self.by_start
            .entry(start.addr())
            .and_modify(|known| known.register_again(length))
            .or_insert(new);
    }

    pub fn unregister(&mut self, start: *const u8) -> bool {
        self.changed();
        let Some(section) = self.by_start.get_mut(&start.addr()) else {
            return false;
        };
        section.registrations -= 1;
        if section.registrations == 0 {
            self.by_start.remove(&start.addr());
        }
        true
    }

    /// The functions that [`Self::register`] would add, unless the bytes are malformed.
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn described(start: *const u8, length: Option<usize>) -> Option<Vec<usize>> {
        if start.is_null() {
            return Some(Vec::new());
        }
        // SAFETY: the caller's promise.
        Some(unsafe { Section::new(start, length) }.index().ok()?.function_addresses())
    }

    /// The functions of the section that is registered at `start`, unless it is malformed.
    pub fn functions_of(&self, start: *const u8) -> Option<Vec<usize>> {
        let Some(section) = self.by_start.get(&start.addr()) else { return Some(Vec::new()) };
        Some(section.index().ok()?.function_addresses())
    }

    fn changed(&mut self) {
        self.spans.take();
        self.lists = Mutex::default();
    }

    /// Calls `visit` with each entry for the function at `address`. There are several when the
    /// linker merged copies of a function.
    pub fn for_each_entry<'a>(
        &'a self,
        address: usize,
        mut visit: impl FnMut(MappedFunction<'a>) -> Result<(), WalkError>,
    ) -> Result<(), WalkError> {
        let spans =
            self.spans.get_or_init(|| self.sorted_spans()).as_ref().map_err(Clone::clone)?;
        let before = &spans[..spans.partition_point(|span| span.lowest <= address)];
        for span in before.iter().rev().take_while(|span| span.reach >= address) {
            self.by_start[&span.section].index()?.entries(address).try_for_each(&mut visit)?;
        }
        Ok(())
    }

    fn sorted_spans(&self) -> Result<Vec<Span>, WalkError> {
        let mut spans = Vec::new();
        for (&start, section) in &self.by_start {
            spans.extend(section.index()?.lowest_and_highest().map(|(lowest, reach)| Span {
                lowest,
                reach,
                section: start,
            }));
        }
        spans.sort_by_key(|span| span.lowest);
        let mut reach = 0;
        for span in &mut spans {
            reach = span.reach.max(reach);
            span.reach = reach;
        }
        Ok(spans)
    }

    pub fn all_maps(&self, mut test: impl FnMut(*const u8) -> bool) -> Result<bool, WalkError> {
        for section in self.by_start.values() {
            if !section.index()?.maps().iter().all(|map| test(map.bytes().as_ptr())) {
                return Ok(false);
            }
        }
        Ok(self.tables.is_empty())
    }

    pub fn any_within(&self, addresses: &Range<usize>) -> bool {
        !addresses.is_empty() && self.by_start.range(addresses.clone()).next().is_some()
    }

    pub fn estimated_records(&self) -> usize {
        self.by_start.values().filter_map(Section::length).sum::<usize>() / TYPICAL_RECORD_BYTES
    }

    pub fn share(&self, list: RootList) -> Arc<RootList> {
        let mut lists = self.lists.lock().unwrap_or_else(PoisonError::into_inner);
        lists.get(&list).cloned().unwrap_or_else(|| {
            let list = Arc::new(list);
            lists.insert(Arc::clone(&list));
            list
        })
    }
}
