//! Under stress, remembers where the objects were in the blocks that collections empty.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::address::Address;
use crate::space::{Block, Locator, Space};

/// An object that a collection has moved or freed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grave {
    /// That collection's number.
    pub collection: u64,
    /// The object's words, if there was one at the address asked for.
    pub object: Option<Range<Address>>,
}

/// By block: the last collection that evacuated it, and the offsets of the objects that it had.
#[derive(Default)]
pub(crate) struct Graves(FxHashMap<usize, (u64, Vec<Range<u32>>)>);

impl Graves {
    /// Comes before `collection` evacuates `blocks`.
    pub fn dig(&mut self, locator: Locator, blocks: &[Block], collection: u64) {
        for &block in blocks {
            let (number, objects) = self.0.entry(block.index()).or_default();
            let offset = |address| (address - locator.space.span_of(block).start) as u32;
            *number = collection;
            objects.clear();
            locator.for_each_object(block, |it| {
                objects.push(offset(it.address())..offset(it.span().end))
            });
        }
    }

    /// What was at `address` until `collection` emptied its block.
    pub fn find(&self, space: &Space, address: Address, collection: u64) -> Grave {
        let block = space.block_of(address);
        let start = space.span_of(block).start;
        let known = self.0.get(&block.index()).filter(|(number, _)| *number == collection);
        let mut objects = known.into_iter().flat_map(|(_, objects)| objects);
        let object = objects.find(|it| it.contains(&((address - start) as u32)));
        Grave {
            collection,
            object: object.map(|it| start + it.start as usize..start + it.end as usize),
        }
    }
}
