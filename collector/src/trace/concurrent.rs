//! The steps of a trace that marks the old objects beside the program. Each does a little, on the
//! first worker. Nothing moves, and no object is written.

use std::collections::BTreeSet;

use super::item::PIECE_BYTES;
use super::tracer::Tracer;
use super::{Trace, with_tracer};
use crate::address::{Address, Span};
use crate::object::{Kind, Object};
use crate::space::BlockState;
use crate::tagging::Tagging;

/// The keys that have not been reached, each with an ephemeron that has. Growing it is never slow.
#[derive(Default)]
pub(crate) struct Waiting(BTreeSet<(Object, Object)>);

impl Waiting {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn wake(&mut self, key: Object, woken: &mut Vec<Object>) {
        while let Some(&pair) =
            self.0.range((key, Object::LOWEST)..).next().filter(|it| it.0 == key)
        {
            self.0.remove(&pair);
            woken.push(pair.1);
        }
    }

    /// Forgets about `count` of them. Returns whether any are left.
    pub fn forget_some(&mut self, count: usize) -> bool {
        (0..count).all(|_| self.0.pop_last().is_some())
    }
}

impl Trace<'_> {
    /// Scans about `budget` objects. Returns whether there may be more.
    pub fn scan_some(&self, budget: usize) -> bool {
        with_tracer!(self, 0, false, |tracer| tracer.run(budget))
    }

    /// Keeps what `pointers` point at, into or just past. They may be any words at all.
    pub fn shade(&self, pointers: impl Iterator<Item = Address>) {
        with_tracer!(self, 0, false, |tracer| pointers.for_each(|it| _ = tracer.reach_around(it)));
    }

    /// Scans the marked objects in a piece at the start of `span`, which holds old objects, and
    /// takes that piece off it.
    pub fn rescan_piece(&self, span: &mut Span) {
        let locator = self.locator;
        let is_large = locator.space.state_at(span.start).has(BlockState::LARGE);
        let whole = is_large
            .then(|| locator.large.object_at(span.start))
            .flatten()
            .filter(|it| !it.scans_in_pieces());
        let end = whole.map_or(span.start + PIECE_BYTES, |it| it.span().end).min(span.end);
        let piece = std::mem::replace(&mut span.start, end)..end;
        with_tracer!(self, 0, false, |tracer| {
            let rescan = |object: Object| match object.header().kind() {
                _ if !locator.marks.is_marked(object) || object.header().is_leaf() => {}
                Kind::Weak | Kind::Ephemeron => tracer.worker.weak.push(object),
                _ => tracer.scan_within(object, piece.clone()),
            };
            if is_large {
                locator.large.objects_in(piece.clone()).for_each(rescan);
            } else {
                let straddler =
                    locator.old_object_at(piece.start).filter(|it| it.start() < piece.start);
                straddler
                    .into_iter()
                    .chain(locator.marks.objects_in(piece.clone()))
                    .for_each(rescan);
            }
        });
    }

    pub fn has_deferred(&self) -> bool {
        !self.workers[0].lock().deferred.is_empty()
    }

    /// In a pause, scans and returns one of the objects that had to wait for that.
    pub fn scan_deferred(&self) -> Option<Object> {
        with_tracer!(self, 0, false, |tracer| {
            let (object, span) = tracer.worker.deferred.pop()?;
            object.scan_within(&span, &mut tracer);
            Some(object)
        })
    }

    /// Looks at up to `count` of the weak objects that have been reached. It keeps the values of
    /// those whose keys live, and adds the others to `undecided`. Returns whether there were any.
    pub fn resolve_some(&self, count: usize, undecided: &mut Vec<Object>) -> bool {
        let reached = {
            let all = &mut self.workers[0].lock().weak;
            all.split_off(all.len().saturating_sub(count))
        };
        for &weak in &reached {
            let is_ephemeron = weak.header().kind() == Kind::Ephemeron;
            if let Some(key) = self.unreached_key(weak) {
                undecided.push(weak);
                if let Some(waiting) = self.waiting.filter(|_| is_ephemeron) {
                    waiting.lock().0.insert((key, weak));
                }
            } else if is_ephemeron {
                self.add_slots([weak.value()]);
            }
        }
        !reached.is_empty()
    }
}
