//! The stop, resume, block, attach and detach protocols, in every interleaving.
//!
//! Each thread owns a cell that stands for its part of the heap. It writes the cell while it
//! runs, and the stopper writes it in the pause, so loom fails any run in which the two are not
//! ordered. A lost wake-up fails as a deadlock. Each test runs with `membarrier` and without.

use std::sync::Arc;

use loom::cell::UnsafeCell;
use loom::thread;

use super::fence::Membarrier;
use super::{Member, World};

#[derive(Default)]
struct Share(UnsafeCell<u32>);

// SAFETY: that the protocol makes this true is what loom checks.
unsafe impl Sync for Share {}

impl Share {
    fn add(&self, amount: u32) -> u32 {
        // SAFETY: loom reports an access that is not exclusive.
        self.0.with_mut(|value| unsafe {
            *value += amount;
            *value
        })
    }
}

const PAUSE: u32 = 100;

fn model(test: impl Fn(Arc<World<Share>>) + Send + Sync + 'static) {
    let test = Arc::new(test);
    for has_membarrier in [true, false] {
        Membarrier::offer(has_membarrier);
        let (mut builder, test) = (loom::model::Builder::new(), Arc::clone(&test));
        builder.preemption_bound = Some(3);
        builder.check(move || test(Arc::new(World::new(Box::leak(Box::default())))));
    }
}

/// Attaches now, and runs `body` on a new thread, which then detaches.
fn spawn(
    world: &Arc<World<Share>>,
    body: impl FnOnce(&World<Share>, &Member<Share>) + 'static,
) -> thread::JoinHandle<()> {
    let (world, me) = (Arc::clone(world), world.attach(Share::default()));
    thread::spawn(move || {
        body(&world, &me);
        me.data.add(1);
        world.detach(&me);
    })
}

fn collect(world: &World<Share>, me: &Member<Share>) {
    loop {
        if let Some(turn) = world.take_turn(me) {
            let pause = turn.stop(|_, _| false);
            return pause.members().iter().for_each(|member| _ = member.data.add(PAUSE));
        }
    }
}

/// Collects `times` on the main thread, beside `other`. Returns the pauses that main saw.
fn collect_beside(world: &World<Share>, times: u32, other: thread::JoinHandle<()>) -> u32 {
    let me = world.attach(Share::default());
    (0..times).for_each(|_| collect(world, &me));
    let pauses = me.data.add(0) / PAUSE;
    world.detach(&me);
    other.join().unwrap();
    pauses
}

#[test]
fn a_polling_thread_never_runs_in_a_pause() {
    model(|world| {
        let other = spawn(&world, |world, me| {
            me.data.add(1);
            world.poll(me);
            me.data.add(1);
            world.poll(me);
        });
        assert_eq!(collect_beside(&world, 2, other), 2);
    });
}

#[test]
fn a_thread_that_leaves_a_blocking_call_waits_for_the_pause() {
    model(|world| {
        let other = spawn(&world, |world, me| {
            for _ in 0..2 {
                me.data.add(1);
                world.enter_blocking(me);
                world.leave_blocking(me);
            }
        });
        assert_eq!(collect_beside(&world, 2, other), 2);
    });
}

#[test]
fn a_blocked_thread_does_not_hold_up_a_pause() {
    model(|world| {
        let (collected, wait) = loom::sync::mpsc::channel();
        let other = spawn(&world, move |world, me| {
            world.enter_blocking(me);
            wait.recv().unwrap();
            world.leave_blocking(me);
            assert_eq!(me.data.add(0), PAUSE);
        });
        let me = world.attach(Share::default());
        collect(&world, &me);
        collected.send(()).unwrap();
        other.join().unwrap();
    });
}

#[test]
fn two_threads_that_collect_take_turns() {
    model(|world| {
        let other = spawn(&world, collect);
        assert!(matches!(collect_beside(&world, 1, other), 1 | 2));
    });
}

#[test]
fn a_thread_may_attach_and_detach_around_a_pause() {
    model(|world| {
        let late = Arc::clone(&world);
        let newcomer = thread::spawn(move || {
            let me = late.attach(Share::default());
            me.data.add(1);
            late.detach(&me);
        });
        let poller = spawn(&world, |world, me| world.poll(me));
        assert_eq!(collect_beside(&world, 1, newcomer), 1);
        poller.join().unwrap();
    });
}

#[test]
fn a_pause_sees_a_new_object_and_the_barrier_of_the_store_that_published_it() {
    use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

    use crate::space::remember_line;
    use crate::sync::{RawAtomic, shadow};

    const OLD: u8 = rootle_contract::barrier::LineState::Old as u8;

    model(|world| {
        // A slot in an old line, the line's byte, and its block's flag.
        let old = Arc::new([AtomicU8::new(0), AtomicU8::new(OLD), AtomicU8::new(0)]);
        old.iter().for_each(shadow::add);
        let store = |[slot, line, block]: &[AtomicU8; 3], value| {
            slot.set(value, Relaxed);
            remember_line(line, block);
        };
        old[0].set(1, Relaxed);
        let theirs = Arc::clone(&old);
        let writer = spawn(&world, move |world, me| {
            me.data.add(1);
            store(&theirs, 2);
            world.enter_blocking(me);
            world.leave_blocking(me);
        });
        let me = world.attach(Share::default());
        remember_line(&old[1], &old[2]);
        let pause = world.take_turn(&me).unwrap().stop(|_, _| false);
        let [slot, line, block] = old.each_ref().map(|byte| byte.get(Relaxed));
        assert!(slot == 2 && line != OLD && block == 1);
        pause.members().iter().for_each(|member| _ = member.data.add(PAUSE));
        drop(pause);
        writer.join().unwrap();
        shadow::clear();
    });
}
