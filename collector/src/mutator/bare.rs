//! The slow path for objects that may be bare, and the choice of whether they are.
//!
//! Where they cannot be, a buffer is filled with objects whose headers are written beforehand, and
//! the fast path steps over those. Such objects are *padded*, and the collector takes them for any others.

use std::sync::atomic::Ordering::Relaxed;

use super::nursery::Nursery;
use super::{Mutator, OutOfMemory};
use crate::address::{Address, WORD};
use crate::host::StackTop;
use crate::object::{Object, Shape};

/// A thread gives headers to the first so many objects of a class in each cycle, so that a class
/// which it seldom uses takes no block. Under stress, only to the very first.
const HEADED_AT_FIRST: usize = 16;
/// The most objects that a buffer of padded ones gets at a time. It starts with fewer.
const MOST_PADDED: usize = 128;

impl Mutator<'_> {
    pub(super) fn allocate_bare(
        &self,
        top: StackTop,
        shape: &Shape,
    ) -> Result<Address, OutOfMemory> {
        let (tlab, class) = (self.member.data.tlab, shape.class());
        let mut nursery = self.nursery();
        let lane = nursery.lane(class);
        let is_rare = lane.blocks_begun == 0 && lane.headed < HEADED_AT_FIRST;
        if lane.blocks_begun == 0 && !is_rare {
            self.heap.review_ends(None);
        }
        if self.heap.pads_objects() {
            self.pad(&mut nursery);
        }
        let is_padded = nursery.is_padded;
        tlab.gap.store(if is_padded { WORD } else { 0 }, Relaxed);
        drop(nursery);
        if !is_padded && !is_rare {
            return self.allocate_sampled(top, shape);
        }
        // The buffer may only have been closed.
        if let Some(object) = tlab.try_allocate(shape) {
            return Ok(object);
        }
        let allocate =
            || self.past_wire(shape.headed().class(), || self.allocate_headed(top, shape));
        self.sampling(top, class, allocate).map(Object::address)
    }

    /// Gives the object a header and, if objects are padded, fills its buffer with more like it.
    fn allocate_headed(&self, top: StackTop, shape: &Shape) -> Result<Object, OutOfMemory> {
        let (tlab, class, headed) = (self.member.data.tlab, shape.class(), shape.headed());
        // SAFETY: the object is new, and has a header.
        let object = tlab.try_allocate(&headed).map(|address| unsafe { Object::at(address) });
        let object = object.map_or_else(|| self.allocate_unsampled(top, &headed), Ok)?;
        let mut nursery = self.nursery();
        let wanted =
            if nursery.is_padded { nursery.lane(class).headed.min(MOST_PADDED) } else { 0 };
        let first = tlab.cursor();
        let made = (0..wanted).map_while(|_| tlab.try_allocate(&headed)).count();
        if made != 0 {
            tlab.buffer(class).set(first + WORD..tlab.cursor() + WORD);
        }
        nursery.lane(class).headed += 1 + made;
        Ok(object)
    }

    /// Has the thread's objects padded for the rest of this cycle.
    pub(super) fn pad(&self, nursery: &mut Nursery) {
        if !std::mem::replace(&mut nursery.is_padded, true) {
            self.member.data.tlab.empty_bare_buffers();
        }
    }
}
