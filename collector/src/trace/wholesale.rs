//! Keeps all the young objects of a minor collection where they are, so that it has none to trace.

use super::item::Item;
use super::tasks::Tasks;
use super::tracer::Tracer;
use super::worker::Tallies;
use super::{Scope, Trace, with_tracer};
use crate::address::{Slot, Span, length};
use crate::object::{MAX_SMALL_BYTES, Object, SlotVisitor};
use crate::space::{Block, Grant, Locator};
use crate::tagging::Tagging;

/// Walking this many blocks takes about as long as waking a worker.
const BLOCKS_WORTH_SHARING: usize = 16;

impl Trace<'_> {
    /// They are the `large` ones, and those in the `granted` blocks. It comes before the roots are found.
    pub fn keep_wholesale(&self, granted: &[Grant], large: impl Iterator<Item = Object>) {
        with_tracer!(self, 0, false, |tracer| large.for_each(|it| tracer.keep_large(it)));
        let (kept, searched) = (Tasks::new(granted), Tasks::new(granted));
        let job = |worker: usize| {
            with_tracer!(self, worker, true, |tracer| {
                kept.take_part(|grant| tracer.keep_block(grant));
                if self.scope != Scope::None {
                    // A young object that is not marked yet would be traced.
                    kept.wait();
                    searched.take_part(|grant| tracer.find_old_objects(grant.block));
                }
            })
        };
        let share = granted.len() >= BLOCKS_WORTH_SHARING || self.stress;
        if share { self.share(&job) } else { job(0) }
    }
}

impl<const SHARED: bool, const TAGGED: bool> Tracer<'_, '_, SHARED, TAGGED> {
    fn keep_large(&mut self, object: Object) {
        let Locator { space, marks, .. } = self.locator;
        marks.mark(object);
        if object.header().is_leaf() || object.size() <= MAX_SMALL_BYTES {
            self.worker.stack.push(Item::marked(object));
        } else {
            // It is scanned if the dirty lines are, and when.
            space.clean_lines(&object.span());
            space.remember(&object.span());
            self.worker.large_bytes += object.size();
        }
    }

    #[inline(never)]
    fn keep_block(&mut self, &Grant { block, is_aged, .. }: &Grant) {
        let Locator { space, marks, .. } = self.locator;
        if is_aged {
            // They are few, and go the usual way.
            let aged = marks.objects_in(space.span_of(block)).filter(|&it| marks.try_mark(it));
            self.worker.stack.extend(aged.map(Item::marked));
        }
        let keep_lines = |span: Span| {
            marks.tables.mark_lines(span.start, length(&span));
            Tallies(&mut self.worker.tally).add_marked(block, length(&span));
        };
        space.walk_young_objects(block, move |_, start| marks.mark_start(start), keep_lines);
    }

    /// Tells of the old objects that the young ones in `block` refer to.
    #[inline(never)]
    fn find_old_objects(&mut self, block: Block) {
        let (space, tables, tagging) =
            (self.locator.space, self.locator.marks.tables, self.trace.tagging);
        let class = space.state(block).class();
        let bits = u64::from(class.0);
        // The last bit of a class stands for no word.
        let of_class = class.is_bare().then(|| bits ^ 1 << bits.ilog2());
        let scan = move |object: Object, _| {
            let Some(mut bitmap) = of_class.or_else(|| object.header().short_bitmap()) else {
                return self.scan_seldom(object);
            };
            while bitmap != 0 {
                let slot = object.slot(bitmap.trailing_zeros() as usize);
                bitmap &= bitmap - 1;
                if tagging.target_if::<TAGGED>(slot.load()).is_some_and(|it| tables.may_be_old(it))
                {
                    self.follow_seldom(slot);
                }
            }
        };
        space.walk_young_objects(block, scan, drop);
    }

    #[cold]
    #[inline(never)]
    fn scan_seldom(&mut self, object: Object) {
        self.scan(object, object.header());
    }

    #[cold]
    #[inline(never)]
    fn follow_seldom(&mut self, slot: Slot) {
        self.reference(slot);
    }
}
