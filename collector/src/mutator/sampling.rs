//! Picks allocations for the heap profile, at no cost to those that it passes over.
//!
//! Each buffer has a tripwire, a random distance ahead, and its limit is kept short of that. The
//! allocation that crosses the wire is the sample. A new wire is as likely to be at each distance as
//! an old one, so a wire may be dropped with its buffer at any time, and buffers share nothing.

use super::Mutator;
use crate::address::{Address, WORD};
use crate::config::Sampling;
use crate::host::StackTop;
use crate::object::{Class, Object};
use crate::policy::dice::Distance;
use crate::registry::Sample;

/// The place of one buffer's next sample. It must be reset whenever the buffer is given up.
#[derive(Clone, Copy, Default)]
pub(super) struct Tripwire(Option<(Address, Distance)>);

impl Mutator<'_> {
    /// Runs `allocate`, the slow path of the buffer of `class`. The object counts against that
    /// buffer's wire wherever it is placed.
    #[inline]
    pub(super) fn sampling<E>(
        &self,
        top: StackTop,
        class: Class,
        allocate: impl FnOnce() -> Result<Object, E>,
    ) -> Result<Object, E> {
        let Some(sampling) = self.heap.config.sampling else { return allocate() };
        let mut distance = self.take_wire(class, sampling);
        let cursor = self.member.data.tlab.buffer(class).cursor();
        let object = allocate()?;
        // The fast path spends the padding before an aligned object too.
        let padding = if object.start() == cursor + WORD { WORD } else { 0 };
        let spent = object.size() + padding;
        if spent <= distance.bytes {
            distance.bytes -= spent;
        } else {
            let (site, frames) = self.heap.host.allocation_site(top);
            let weight = self.heap.dice.hit(sampling, &mut distance, spent, frames);
            self.heap.registry.lock().samples.add(object, Sample { site, weight });
        }
        self.set_wire(class, distance);
        Ok(object)
    }

    /// Runs `allocate`, which takes room from the buffer of `class` for objects that count against
    /// another wire.
    #[inline]
    pub(super) fn past_wire<R>(&self, class: Class, allocate: impl FnOnce() -> R) -> R {
        let distance = self.heap.config.sampling.map(|sampling| self.take_wire(class, sampling));
        let result = allocate();
        distance.inspect(|&distance| self.set_wire(class, distance));
        result
    }

    fn take_wire(&self, class: Class, sampling: Sampling) -> Distance {
        let Tripwire(set) = std::mem::take(&mut self.nursery().lane(class).tripwire);
        let cursor = self.member.data.tlab.buffer(class).cursor();
        match set.filter(|&(from, _)| from <= cursor) {
            Some((from, it)) => Distance { bytes: it.bytes.saturating_sub(cursor - from), ..it },
            None => self.heap.dice.throw(sampling),
        }
    }

    fn set_wire(&self, class: Class, distance: Distance) {
        let (mut nursery, buffer) = (self.nursery(), self.member.data.tlab.buffer(class));
        nursery.lane(class).tripwire = Tripwire(Some((buffer.cursor(), distance)));
        buffer.set_limit(buffer.limit().min(buffer.cursor() + distance.bytes / WORD * WORD));
    }
}
