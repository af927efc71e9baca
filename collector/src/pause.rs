//! Stops the world around a request for a collection, and tells the host.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

use crate::address::Address;
use crate::collection::{Answer, Cycle, Request};
use crate::heap::Heap;
use crate::marking::{Context, Progress, Tables};
use crate::registry::Releases;
use crate::thread_record::ThreadRecord;
use crate::trace::Scope;
use crate::valgrind;
use crate::world::Member;

const HINDERED: &str = "ROOTLE_MAX_PAUSE cannot be kept to, since some loaded code lacks the write \
    barrier that it needs; build all managed code with this release's `rootle cc`";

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
        let (mut reports, mut must_warn, mut has_chores) = (Vec::new(), false, true);
        // A thread may have entered a region on its way to the safepoint.
        let answer = if self.is_collection_forbidden() {
            Answer::Forbidden
        } else {
            self.host.world_stopped(&world);
            self.review_ends(Some(&world));
            self.ends.flag_blocks(&self.space, &self.memory.lock().blocks);
            let collector = &mut *self.collector.lock();
            let missed = std::mem::take(&mut collector.barriers_missed);
            let marking = &mut *self.marking.lock();
            let is_hindered =
                self.config.max_pause.is_some() && !self.host.barriers_serve_marking(&world);
            must_warn = is_hindered && !std::mem::replace(&mut collector.has_warned, true);
            // Tracing cannot go on after a store that was not seen.
            let missed = missed || is_hindered && marking.scope() != Scope::None;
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
                may_mark: !is_hindered,
                collector,
                marking,
                dying: &self.dying,
                memory,
                registry,
                pause_started: started,
                reports: &mut reports,
            };
            let answer = valgrind::unreported(|| cycle.serve(request));
            has_chores = marking.has_chores() || memory.has_chores(&self.space);
            *releases = std::mem::take(&mut registry.tracked.releases);
            self.host.world_resuming(&world);
            answer
        };
        self.host.release_stragglers(&world);
        drop(world);

        if let Some(goal) = self.config.max_pause {
            self.totals.pauses_over_goal.fetch_add((started.elapsed() > goal).into(), Relaxed);
            if has_chores {
                self.assign_chores();
            }
        }
        if must_warn {
            log(HINDERED);
        }
        if self.config.log {
            reports.iter().for_each(log);
        }
        self.host.after_pause(&reports);
        answer
    }

    /// Has a helper work beside the program until the next pause.
    fn assign_chores(&self) {
        let heap = Address::new(std::ptr::from_ref(self).expose_provenance());
        // SAFETY: the heap stays in place while a thread is attached, and the last to detach drops the crew.
        let chore = move || unsafe { &*heap.as_ptr::<Self>() }.do_chore();
        let collector = self.collector.lock();
        collector.crew.assign(Arc::new(chore));
        if collector.crew.size() == 1 {
            let _remains = self.marking.lock().take_remains();
        }
    }

    /// Returns whether there is more to do.
    fn do_chore(&self) -> bool {
        // The pause that is coming must not find the lock taken again.
        if self.flag.is_raised() {
            return false;
        }
        if self.fault_in_ahead() {
            return true;
        }
        if self.marking.lock().is_idle() && self.memory.lock_last().trim(&self.space) {
            return true;
        }
        let mut context = Context {
            config: &self.config,
            space: &self.space,
            notes: self.notes(),
            dying: &self.dying,
            tables: Tables::Shared(&self.memory, &self.registry),
            are_all_old: false,
            number: self.totals.collections.load(Relaxed),
        };
        let mut marking = self.marking.lock();
        let (progress, _remains) = (marking.step(&mut context), marking.take_remains());
        drop(marking);
        progress != Progress::None
    }

    /// Returns whether there was a chunk to fault in.
    fn fault_in_ahead(&self) -> bool {
        let Some(goal) = self.config.max_pause.filter(|_| self.config.stress.is_none()) else {
            return false;
        };
        let mut memory = self.memory.lock_last();
        let Some(chunk) = memory.next_chunk_ahead(&self.space) else { return false };
        let has_small_pages = memory.lookahead.has_small_pages();
        drop(memory);
        chunk.touch_tables(&self.space);
        let before = processor_time();
        // SAFETY: there is no stress.
        unsafe { chunk.touch(&self.space, has_small_pages) };
        let was_quick = processor_time() - before < goal;
        let change = self.memory.lock_last().lookahead.observe(was_quick);
        change.into_iter().for_each(|are_used| self.space.set_huge_pages(are_used));
        true
    }
}

/// This thread's, which leaves out the time that others had its core.
fn processor_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}

/// One write, past `std`'s lock, which a forked child could find taken.
fn log(line: impl Display) {
    let _ = rustix::io::write(rustix::stdio::stderr(), format!("rootle: {line}\n").as_bytes());
}
