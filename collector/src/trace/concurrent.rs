//! The steps of a trace that marks the old objects beside the program. Each does a little, on the
//! first worker. Nothing moves, and no object is written.

use std::collections::BTreeSet;

use super::tracer::Tracer;
use super::{Trace, with_tracer};
use crate::object::{Kind, Object};
use crate::space::{BlockState, Locator};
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

    /// Keeps what up to `count` of the worker's old roots point at, into or just past. They may be
    /// any words at all. Returns whether there were any.
    pub fn shade_some(&self, count: usize) -> bool {
        with_tracer!(self, 0, false, |tracer| {
            let shade = |_| {
                let pointer = tracer.worker.old_roots.pop()?;
                self.locator.space.anchor(pointer);
                Some(tracer.reach_around(pointer))
            };
            (0..count).map_while(shade).count() != 0
        })
    }

    /// Scans the marked objects on the written lines of one block. Returns whether there was one.
    pub fn rescan_some(&self) -> bool {
        let locator @ Locator { space, large, marks } = self.locator;
        with_tracer!(self, 0, false, |tracer| {
            let Some((block, lines)) = tracer.worker.written.pop_first() else { return false };
            for run in lines.runs(space.span_of(block).start) {
                let scan = |object| {
                    if !marks.is_white(object) {
                        tracer.scan_within(object, run.clone());
                    }
                };
                if space.state(block).has(BlockState::LARGE) {
                    large.objects_in(run.clone()).for_each(scan);
                } else {
                    locator.old_objects_under(run.clone()).for_each(scan);
                }
            }
            true
        })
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
