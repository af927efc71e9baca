//! Stops the world around a request for a collection, and tells the host.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use crate::collection::{Answer, Cycle, Request};
use crate::heap::Heap;
use crate::registry::Releases;
use crate::report::Report;
use crate::thread_record::ThreadRecord;
use crate::valgrind;
use crate::world::Member;

impl Heap {
    /// Stops the world and serves `request`, for the running thread `me`, which must then run `releases`.
    pub(crate) fn pause(
        &self,
        me: &Member<ThreadRecord>,
        request: &mut Request,
        releases: &mut Releases,
    ) -> Answer {
        if self.is_collection_forbidden() {
            return Answer::Forbidden;
        }
        let Some(turn) = self.world.take_turn(me) else { return Answer::Overtaken };
        self.host.before_pause(self.totals.collections.load(Relaxed) + 1);

        let started = Instant::now();
        let world = turn.stop(|stragglers, waited| {
            let stragglers: Vec<_> = stragglers.iter().map(|thread| thread.context).collect();
            self.host.hold_stragglers(&stragglers, waited)
        });
        let mut reports = Vec::new();
        // A thread may have entered a region on its way to the safepoint.
        let answer = if self.is_collection_forbidden() {
            Answer::Forbidden
        } else {
            self.host.world_stopped(&world);
            self.review_ends(Some(&world));
            self.ends.flag_blocks(&self.space, &self.memory.lock().blocks);
            let collector = &mut *self.collector.lock();
            let missed = std::mem::take(&mut collector.barriers_missed);
            let (memory, registry) = (&mut *self.memory.lock(), &mut *self.registry.lock());
            registry.tracked.adopt(&self.space, &self.newly_tracked);
            let cycle = Cycle {
                config: &self.config,
                host: &*self.host,
                space: &self.space,
                totals: &self.totals,
                notes: self.notes(),
                world: &world,
                generational: self.host.has_barriers(&world) && !missed && !self.config.always_full,
                collector,
                memory,
                registry,
                pause_started: started,
                reports: &mut reports,
            };
            let answer = valgrind::unreported(|| cycle.serve(request));
            *releases = std::mem::take(&mut registry.tracked.releases);
            self.host.world_resuming(&world);
            answer
        };
        self.host.release_stragglers(&world);
        drop(world);

        if self.config.log {
            reports.iter().for_each(log);
        }
        self.host.after_pause(&reports);
        answer
    }
}

/// One write, past `std`'s lock, which a forked child could find taken.
fn log(report: &Report) {
    let _ = rustix::io::write(rustix::stdio::stderr(), format!("rootle: {report}\n").as_bytes());
}
