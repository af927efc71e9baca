//! One function's entry in a map, checked against the code that is really at its address.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use rootle_contract::stack_maps::DEFAULT_STATEPOINT_ID;
use rootle_unwind::{Architecture, CallSite};

use crate::format::{Function, Location, StackMap, Statepoint};

/// A function with more records than this keeps its digest; a smaller one is read again each time.
const FEW_RECORDS: usize = 4;

pub(crate) struct MappedFunction<'a> {
    pub(super) map: StackMap<'a>,
    pub function: Function<'a>,
    pub(super) digests: &'a Digests,
}

/// What one pass over a function's records finds.
pub(crate) struct Digest {
    /// Whether the function has statepoints, and each follows a call in the code. The entry of a
    /// discarded comdat or weak copy stays in the map, with the address of the copy that was kept.
    pub describes_code: bool,
    pub lowest_slots: LowestSlots,
    /// Each statepoint's offset in the code and position in the map, sorted.
    statepoints: Box<[(u32, u32)]>,
}

/// The lowest offset that any of a function's statepoints names, from each register.
#[derive(Clone, Copy, Default)]
pub(crate) struct LowestSlots {
    pub from_stack_pointer: Option<i32>,
    pub from_frame_pointer: Option<i32>,
}

/// By the address of the function's first record, and the length of its code.
#[derive(Default)]
pub(super) struct Digests(Mutex<HashMap<(usize, usize), Arc<Digest>>>);

impl<'a> MappedFunction<'a> {
    pub fn digest(&self, site: &CallSite<'_>) -> Arc<Digest> {
        let read = || Arc::new(self.read(site.architecture, site.code));
        if self.function.records.len() <= FEW_RECORDS {
            return read();
        }
        let key = (
            self.map.bytes().as_ptr().addr() + self.map.position_of(&self.function.records),
            site.code.len(),
        );
        Arc::clone(
            self.digests
                .0
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(key)
                .or_insert_with(read),
        )
    }

    /// The statepoint whose return address is at this offset in the function.
    pub fn statepoint(&self, digest: &Digest, offset: usize) -> Option<Statepoint<'a>> {
        let index = digest
            .statepoints
            .binary_search_by_key(&offset, |&(offset, _)| offset as usize)
            .ok()?;
        self.map.records_at(digest.statepoints[index].1 as usize, 1).next()?.statepoint()
    }

    fn read(&self, architecture: &Architecture, code: &[u8]) -> Digest {
        let mut statepoints = Vec::with_capacity(self.function.records.len());
        let mut lowest_slots = LowestSlots::default();
        let mut all_follow_calls = true;
        let mut position = self.map.position_of(&self.function.records);
        let mut previous_offset = None;
        for record in self.function.records.clone() {
            // A stackmap or patchpoint just after a statepoint has the same offset.
            let is_first = previous_offset.replace(record.offset()) != Some(record.offset());
            if is_first && let Some(statepoint) = record.statepoint() {
                if code.get(..record.offset() as usize).is_some_and(architecture.ends_with_call) {
                    statepoints.push((record.offset(), position as u32));
                    record
                        .locations()
                        .flatten()
                        .for_each(|location| lowest_slots.include(location, architecture));
                } else if statepoint.id == DEFAULT_STATEPOINT_ID {
                    // With another ID it may be a stackmap whose first three values are constants.
                    all_follow_calls = false;
                }
            }
            position += record.bytes().len();
        }
        statepoints.sort_unstable();
        Digest {
            describes_code: all_follow_calls && !statepoints.is_empty(),
            lowest_slots,
            statepoints: statepoints.into(),
        }
    }
}

impl LowestSlots {
    fn include(&mut self, location: Location, architecture: &Architecture) {
        let (Location::Direct { register, offset } | Location::Indirect { register, offset, .. }) =
            location
        else {
            return;
        };
        let lowest = match register {
            register if register == architecture.stack_pointer => &mut self.from_stack_pointer,
            register if register == architecture.frame_pointer => &mut self.from_frame_pointer,
            _ => return,
        };
        *lowest = Some(lowest.map_or(offset, |lowest| lowest.min(offset)));
    }
}
