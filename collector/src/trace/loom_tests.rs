//! Work termination, the crew and forwarding, in every interleaving.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use loom::sync::atomic::{AtomicU64, AtomicUsize};
use loom::thread;

use super::Crew;
use super::work::SharedWork;
use crate::object::forwarding::{Claim, claim, settle};
use crate::object::{Header, Kind};

fn model(test: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(3);
    builder.check(test);
}

#[test]
fn no_worker_stops_while_work_remains() {
    /// A batch of depth `n` leads to one of depth `n - 1`.
    fn work(shared: &(SharedWork<usize>, AtomicUsize), first: Option<usize>) {
        let (work, done) = shared;
        let mut batch = first.or_else(|| work.take());
        while let Some(depth) = batch {
            if depth > 0 {
                work.offer(depth - 1);
            }
            done.fetch_add(1, Relaxed);
            work.finish();
            batch = work.take();
        }
        assert_eq!(done.load(Relaxed), 3);
    }
    model(|| {
        let shared = Arc::new((SharedWork::new(), AtomicUsize::new(0)));
        let theirs = Arc::clone(&shared);
        let helper = thread::spawn(move || work(&theirs, None));
        work(&shared, Some(2));
        helper.join().unwrap();
    });
}

#[test]
fn a_helper_runs_a_job_wholly_or_not_at_all() {
    model(|| {
        let crew = Crew::new();
        let shared = Arc::clone(&crew.shared);
        let helper = thread::spawn(move || shared.serve());
        for _ in 0..2 {
            let [begun, ended] = [AtomicUsize::new(0), AtomicUsize::new(0)];
            crew.run(2, &|worker| {
                begun.fetch_add(1 << worker, Relaxed);
                ended.fetch_add(1 << worker, Relaxed);
            });
            assert!(matches!((begun.load(Relaxed), ended.load(Relaxed)), (1, 1) | (3, 3)));
        }
        drop(crew);
        helper.join().unwrap();
    });
}

/// An object, the copy that each of two workers could make of it, and its mark.
struct Race {
    header: AtomicU64,
    copies: [AtomicUsize; 2],
    mark: AtomicUsize,
}

const CONTENTS: usize = 42;

impl Race {
    /// Returns the worker whose copy the object now is, or `None` if it stays.
    fn evacuate(&self, worker: usize, has_room: bool) -> Option<usize> {
        let header = match claim::<true>(&self.header) {
            Claim::Won(header) => header,
            Claim::Moved(offset) => {
                assert_eq!(self.copies[offset / 8].load(Relaxed), CONTENTS);
                return Some(offset / 8);
            }
        };
        if self.mark.load(Relaxed) == 1 || !has_room {
            self.mark.store(1, Relaxed);
            settle(&self.header, header);
            return None;
        }
        self.copies[worker].store(CONTENTS, Relaxed);
        settle(&self.header, header.redirected(Header::FORWARDED, worker * 8));
        Some(worker)
    }
}

#[test]
fn racing_workers_agree_where_an_object_is_and_see_its_copy() {
    for both_have_room in [true, false] {
        model(move || {
            let race = Arc::new(Race {
                header: AtomicU64::new(Header::new(Kind::Bitmap, 2, 0).0),
                copies: [AtomicUsize::new(0), AtomicUsize::new(0)],
                mark: AtomicUsize::new(0),
            });
            let theirs = Arc::clone(&race);
            let other = thread::spawn(move || theirs.evacuate(1, both_have_room));
            assert_eq!(race.evacuate(0, true), other.join().unwrap());
        });
    }
}
