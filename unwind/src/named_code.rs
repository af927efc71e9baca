//! The objects that name code made at run time, for every [`Symbolizer`](crate::Symbolizer).

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use object::{Object, ObjectSection};

use crate::elf::{ElfError, ElfImage};

/// By the address at which each starts.
static SECTIONS: Mutex<BTreeMap<usize, NamedSection>> = Mutex::new(BTreeMap::new());

/// One section of an object, in memory.
#[derive(Clone)]
pub(crate) struct NamedSection {
    pub addresses: Range<usize>,
    /// What to take from one of those, for its address in the [`ElfImage`].
    pub bias: usize,
    pub object: Arc<[u8]>,
}

/// Names for code that has no file, until this is dropped.
pub struct NamedCode {
    starts: Vec<usize>,
    object: Arc<[u8]>,
}

impl NamedCode {
    /// Copies an ELF object whose section headers hold the addresses that it was loaded at.
    pub fn new(object: &[u8]) -> Result<Self, ElfError> {
        let mut named = Self { starts: Vec::new(), object: object.into() };
        let image = ElfImage::parse(&named.object)?;
        for section in image.file().sections().filter(|it| it.address() != 0 && it.size() != 0) {
            let start = section.address() as usize;
            let addresses = start..start.saturating_add(section.size() as usize);
            let bias = match image.is_object() {
                true => start.wrapping_sub(image.section_bias(section.index()) as usize),
                false => 0,
            };
            let object = Arc::clone(&named.object);
            sections().insert(start, NamedSection { addresses, bias, object });
            named.starts.push(start);
        }
        Ok(named)
    }
}

impl Drop for NamedCode {
    fn drop(&mut self) {
        let mut sections = sections();
        for start in &self.starts {
            if sections.get(start).is_some_and(|it| Arc::ptr_eq(&it.object, &self.object)) {
                sections.remove(start);
            }
        }
    }
}

impl NamedSection {
    pub fn containing(address: usize) -> Option<Self> {
        let sections = sections();
        let (_, section) = sections.range(..=address).next_back()?;
        section.addresses.contains(&address).then(|| section.clone())
    }
}

fn sections() -> MutexGuard<'static, BTreeMap<usize, NamedSection>> {
    SECTIONS.lock().unwrap_or_else(PoisonError::into_inner)
}
