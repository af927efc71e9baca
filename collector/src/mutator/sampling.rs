//! Picks allocations for the heap profile, at no cost to those that it passes over.
//!
//! Each buffer has a tripwire, a random distance ahead, and its limit is kept short of that. The
//! allocation that crosses the wire is the sample. A new wire is as likely to be at each distance as
//! an old one, so a wire may be dropped with its buffer at any time, and buffers share nothing.

use super::Mutator;
use crate::address::{Address, WORD};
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
        let (dice, buffer) = (&self.heap.dice, self.member.data.tlab.buffer(class));
        let Tripwire(set) = std::mem::take(&mut self.nursery().lane(class).tripwire);
        let cursor = buffer.cursor();
        let mut distance = match set {
            Some((from, it)) => Distance { bytes: it.bytes.saturating_sub(cursor - from), ..it },
            None => dice.throw(sampling),
        };
        let object = allocate()?;
        // The fast path spends the padding before an aligned object too.
        let padding = if object.start() == cursor + WORD { WORD } else { 0 };
        let spent = object.size() + padding;
        if spent <= distance.bytes {
            distance.bytes -= spent;
        } else {
            let (site, frames) = self.heap.host.allocation_site(top);
            let weight = dice.hit(sampling, &mut distance, spent, frames);
            self.heap.registry.lock().samples.add(object, Sample { site, weight });
        }
        let mut nursery = self.nursery();
        nursery.lane(class).tripwire = Tripwire(Some((buffer.cursor(), distance)));
        buffer.set_limit(buffer.limit().min(buffer.cursor() + distance.bytes / WORD * WORD));
        Ok(object)
    }
}
