//! Judges weak references and ephemerons, once all that is strongly reachable has been traced.
//!
//! An ephemeron whose key has not been reached *waits* on it: it keeps the key's header, and puts
//! its own place there. Reaching the key then wakes it at once, so a chain in any order takes
//! linear time, with no table. Several that wait on one key form a stack through their saved
//! headers. A bare key gets a header in a table meanwhile. Only one worker traces while any ephemeron waits.

use rustc_hash::FxHashMap;

use super::Trace;
use super::evacuate::redirection;
use super::tracer::Tracer;
use crate::object::{Header, Kind, Object};

/// The headers of the bare keys that ephemerons wait on.
#[derive(Default)]
pub(crate) struct AwaitedKeys(FxHashMap<Object, Header>);

impl Trace<'_> {
    pub(super) fn are_keys_awaited_in_table(&self) -> bool {
        !self.awaited.lock().0.is_empty() || self.waiting.is_some_and(|it| !it.lock().is_empty())
    }

    fn key_header(&self, key: Object) -> Header {
        let awaited = key.is_bare().then(|| self.awaited.lock().0.get(&key).copied());
        awaited.flatten().unwrap_or_else(|| key.header())
    }

    fn set_key_header(&self, key: Object, header: Header) {
        if !key.is_bare() {
            key.set_header(header);
        } else if header.has(Header::AWAITED) {
            self.awaited.lock().0.insert(key, header);
        } else {
            self.awaited.lock().0.remove(&key);
        }
    }

    /// Traces the values of the ephemerons whose keys live, updates the keys that have moved, and
    /// clears the ephemerons and weak references whose keys have died.
    pub fn judge_weak_objects(&self) {
        // Most keys are decided already, and all workers can trace their values.
        let mut undecided = Vec::new();
        self.resolve_reached(|weak, _| undecided.push(weak));
        self.drain();
        self.workers[0].lock().weak.append(&mut undecided);

        let space = self.locator.space;
        let mut waiting = Vec::new();
        loop {
            let progressed = self.resolve_reached(|weak, key| {
                if weak.header().kind() == Kind::Ephemeron {
                    // Two workers that marked it at once have both listed it.
                    if weak.displaced_header().load() != 0 {
                        return;
                    }
                    let (header, place) = (self.key_header(key), space.offset(weak.address()));
                    weak.displaced_header().store(header.0 as usize);
                    self.set_key_header(key, header.redirected(Header::AWAITED, place));
                }
                waiting.push(weak);
            });
            if !progressed {
                break;
            }
            self.drain_alone();
        }
        // Backwards, so that each key ends with its own header: a finalizer may yet revive it.
        waiting.into_iter().rev().for_each(|weak| self.judge(weak));
    }

    /// Resolves the reached weak objects whose keys live, and gives the others to `undecided`
    /// with their keys. Returns whether there were any of either.
    fn resolve_reached(&self, mut undecided: impl FnMut(Object, Object)) -> bool {
        let mut reached = Vec::new();
        self.used_workers().iter().for_each(|worker| reached.append(&mut worker.lock().weak));
        let any = !reached.is_empty();
        reached.retain(|&weak| match self.unreached_key(weak) {
            Some(key) => {
                undecided(weak, key);
                false
            }
            None => true,
        });
        let values = reached.iter().filter(|weak| weak.header().kind() == Kind::Ephemeron);
        self.add_slots(reached.iter().map(|weak| weak.key()).chain(values.map(|it| it.value())));
        any
    }

    fn judge(&self, weak: Object) {
        let Some(key) = self.unreached_key(weak) else { return self.add_slots([weak.key()]) };
        weak.key().store(0);
        if weak.header().kind() == Kind::Ephemeron {
            weak.value().store(0);
            if let header @ 1.. = weak.displaced_header().load() {
                self.set_key_header(key, Header(header as u64));
                weak.displaced_header().store(0);
            }
        }
    }

    pub fn unreached_key(&self, weak: Object) -> Option<Object> {
        let address = self.tagging.target(weak.key().load())?;
        let state =
            Some(self.locator.space.state_at(address)).filter(|it| it.has(self.condemned()))?;
        // SAFETY: a key that points into the heap points at an object's start.
        let key = unsafe { Object::of_class(address, state.class()) };
        self.survivor(key).is_none().then_some(key)
    }
}

impl<const SHARED: bool, const TAGGED: bool> Tracer<'_, '_, SHARED, TAGGED> {
    /// Queues the ephemerons that wait on `key`, which has been reached, and returns its header.
    pub fn wake_ephemerons(&mut self, key: Object) -> Header {
        if let Some(waiting) = self.trace.waiting.filter(|_| self.wakes_from_table) {
            waiting.lock().wake(key, &mut self.worker.weak);
        }
        let mut header =
            if self.wakes_from_table { self.trace.key_header(key) } else { key.header() };
        while header.has(Header::AWAITED) {
            let ephemeron = redirection(self.locator.marks.tables, header.redirection());
            header = Header(ephemeron.displaced_header().load() as u64);
            ephemeron.displaced_header().store(0);
            self.trace.set_key_header(key, header);
            self.worker.weak.push(ephemeron);
        }
        header
    }
}
