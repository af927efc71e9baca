//! One registered section, indexed by function when it is first needed.

use std::sync::OnceLock;

use super::function::{Digests, MappedFunction};
use crate::WalkError;
use crate::format::{self, FormatError, StackMap};

pub(super) struct Section {
    start: usize,
    /// `None` for a lone map, which is as long as it says.
    length: Option<usize>,
    pub registrations: usize,
    /// `'static` stands for "until unregistered"; `index` shortens it to a borrow of the section.
    index: OnceLock<Result<Index<'static>, FormatError>>,
}

pub(super) struct Index<'a> {
    maps: Vec<StackMap<'a>>,
    /// Sorted by address, then by the order of linking.
    functions: Vec<IndexedFunction>,
    digests: Digests,
}

struct IndexedFunction {
    address: usize,
    map: u32,
    number_in_map: u32,
    records_position: u32,
}

impl Section {
    /// # Safety
    /// The bytes must stay readable while the section exists. Without a length they must be a whole map.
    pub unsafe fn new(start: *const u8, length: Option<usize>) -> Self {
        Self { start: start.expose_provenance(), length, registrations: 1, index: OnceLock::new() }
    }

    /// A section begins where its first map does, so the longer of the two stands for both.
    pub fn register_again(&mut self, length: Option<usize>) {
        self.registrations += 1;
        if length > self.length {
            self.length = length;
            self.index.take();
        }
    }

    pub fn length(&self) -> Option<usize> {
        self.length
    }

    pub fn index(&self) -> Result<&Index<'_>, WalkError> {
        // SAFETY: the caller of `new` keeps the section readable. A whole map is measured without
        // asking for a byte past its end.
        let prefix = |length| unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.start), length)
        };
        let index = self.index.get_or_init(|| match self.length {
            Some(length) if u32::try_from(length).is_err() => Err(FormatError::TooLarge),
            Some(length) => format::maps(prefix(length)).collect::<Result<_, _>>().map(Index::new),
            None => StackMap::parse_with(0, |length| Some(prefix(length)))
                .map(|map| Index::new(vec![map])),
        });
        index
            .as_ref()
            .map_err(|cause| WalkError::Section { start: self.start, cause: cause.clone() })
    }
}

impl<'a> Index<'a> {
    fn new(maps: Vec<StackMap<'a>>) -> Self {
        let mut functions = Vec::with_capacity(maps.iter().map(StackMap::function_count).sum());
        for (map_number, map) in maps.iter().enumerate() {
            // A linker gives address 0 to a function that it dropped.
            functions.extend(
                map.functions().enumerate().filter(|(_, function)| function.address != 0).map(
                    |(number, function)| IndexedFunction {
                        address: function.address as usize,
                        map: map_number as u32,
                        number_in_map: number as u32,
                        records_position: map.position_of(&function.records) as u32,
                    },
                ),
            );
        }
        functions.sort_unstable_by_key(|function| {
            (function.address, function.map, function.number_in_map)
        });
        Self { maps, functions, digests: Digests::default() }
    }

    pub fn maps(&self) -> &[StackMap<'a>] {
        &self.maps
    }

    pub fn function_addresses(&self) -> Vec<usize> {
        self.functions.iter().map(|function| function.address).collect()
    }

    pub fn lowest_and_highest(&self) -> Option<(usize, usize)> {
        Some((self.functions.first()?.address, self.functions.last()?.address))
    }

    pub fn entries(&self, address: usize) -> impl Iterator<Item = MappedFunction<'_>> {
        let first = self.functions.partition_point(|function| function.address < address);
        self.functions[first..].iter().take_while(move |function| function.address == address).map(
            |indexed| {
                let map = self.maps[indexed.map as usize];
                MappedFunction {
                    map,
                    function: map.function_at(
                        indexed.number_in_map as usize,
                        indexed.records_position as usize,
                    ),
                    digests: &self.digests,
                }
            },
        )
    }
}
