//! Stops the world.
//!
//! Each attached thread is running, blocked or parked. One thread at a time takes the *turn*,
//! raises the flag, and waits until no other is running. A running thread sees the flag at its
//! next poll and parks. A blocked thread counts as stopped already, and parks on its way out.
//! A thread that does neither is a *straggler*, which the embedder may hold by its own means.
//!
//! Parking goes through the roster's lock, which the stopper holds for the whole pause. Blocking
//! takes no lock: it releases the thread's writes by a store of its state, and acquires the
//! collector's by a load of the flag, with [`AsymmetricFence`] between the store and the load.

mod fence;
#[cfg(all(test, loom))]
mod loom_tests;

use std::ops::{Deref, Range};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use fence::AsymmetricFence;

use crate::fast_path::StopFlag;
use crate::sync::{AtomicU8, Condvar, Mutex, MutexGuard, prepare_timeouts, spin_until, wait_for};

const RUNNING: u8 = 0;
const BLOCKED: u8 = 1;
/// `PARKED + n`: parked, and has slept through the end of `n` pauses.
const PARKED: u8 = 2;
/// A thread that has slept through so many pauses gets to run before the next, so that a loop of
/// collections cannot starve it.
const PATIENCE: u8 = if cfg!(loom) { 1 } else { 8 };

/// Spins of about 20 ns. Sleeping and waking cost more than a running thread takes to reach a
/// poll, or than most minor collections take.
const STOP_SPINS: u32 = 200;
const RESUME_SPINS: u32 = 2000;

/// How long a stop waits for each running thread before it looks at the stragglers. Each needs
/// a turn on a processor, and waking sooner makes the scheduler slower to give them one.
const GRACE: Duration = Duration::from_micros(50);
/// Later looks are this part of the whole wait apart, so that a long wait costs little.
const BACK_OFF_DIVISOR: u32 = 8;

/// Proof that every attached thread is stopped.
pub struct Stopped(());

/// An attached thread.
pub(crate) struct Member<T> {
    state: AtomicU8,
    pub data: T,
}

impl<T> Member<T> {
    fn is_running(&self) -> bool {
        self.state.load(Acquire) == RUNNING
    }
}

struct Roster<T> {
    members: Vec<Arc<Member<T>>>,
    turn_taken: bool,
}

pub(crate) struct World<T> {
    flag: &'static StopFlag,
    fence: AsymmetricFence,
    roster: Mutex<Roster<T>>,
    /// The last running thread may have stopped.
    arrived: Condvar,
    resumed: Condvar,
}

impl<T> World<T> {
    pub fn new(flag: &'static StopFlag) -> Self {
        prepare_timeouts();
        Self {
            flag,
            fence: AsymmetricFence::new(),
            roster: Mutex::new(Roster { members: Vec::new(), turn_taken: false }),
            arrived: Condvar::new(),
            resumed: Condvar::new(),
        }
    }

    /// Adds the caller, running. A stopper that is still waiting will wait for it too.
    pub fn attach(&self, data: T) -> Arc<Member<T>> {
        let member = Arc::new(Member { state: AtomicU8::new(RUNNING), data });
        self.roster.lock().members.push(Arc::clone(&member));
        member
    }

    /// Returns how many threads remain.
    pub fn detach(&self, me: &Member<T>) -> usize {
        let mut roster = self.roster.lock();
        roster.members.retain(|member| !std::ptr::eq(&**member, me));
        self.arrived.notify_all();
        roster.members.len()
    }

    /// Parks if a pause is waiting.
    #[inline]
    pub fn poll(&self, me: &Member<T>) {
        if self.flag.is_raised() {
            self.park(me, self.roster.lock());
        }
    }

    #[inline]
    pub fn enter_blocking(&self, me: &Member<T>) {
        me.state.store(BLOCKED, Release);
        self.fence.light();
        if self.flag.is_raised() {
            self.announce_blocked();
        }
    }

    #[inline]
    pub fn leave_blocking(&self, me: &Member<T>) {
        // Release, since the stopper may read this value and not the one before.
        me.state.store(RUNNING, Release);
        self.fence.light();
        if self.flag.0.load(Acquire) != 0 {
            self.park(me, self.roster.lock());
        }
    }

    /// Takes the right to stop the world. If another thread has it, parks through that thread's
    /// pause and returns `None`.
    pub fn take_turn<'a>(&'a self, me: &'a Member<T>) -> Option<Turn<'a, T>> {
        let mut roster = self.roster.lock();
        if roster.turn_taken {
            self.park(me, roster);
            return None;
        }
        roster.turn_taken = true;
        Some(Turn { world: self, me })
    }

    /// Keeps threads from attaching, detaching and pausing, around a `fork`.
    pub fn freeze(&self) -> Frozen<'_, T> {
        Frozen { world: self, roster: self.roster.lock() }
    }

    #[cold]
    fn announce_blocked(&self) {
        // Taking the lock shows that the stopper is not between its check and its wait.
        drop(self.roster.lock());
        self.arrived.notify_all();
    }

    #[cold]
    fn park<'a>(&'a self, me: &Member<T>, roster: MutexGuard<'a, Roster<T>>) {
        if !roster.turn_taken {
            return;
        }
        me.state.store(PARKED, Release);
        let last = roster.members.iter().all(|member| !member.is_running());
        drop(roster);
        if last {
            self.arrived.notify_all();
            spin_until(RESUME_SPINS, || !self.flag.is_raised());
        }
        let mut roster = self.roster.lock();
        while roster.turn_taken && !me.is_running() {
            roster = self.resumed.wait(roster);
        }
        me.state.store(RUNNING, Relaxed);
    }
}

/// The right to stop the world.
pub(crate) struct Turn<'a, T> {
    world: &'a World<T>,
    me: &'a Member<T>,
}

impl<'a, T> Turn<'a, T> {
    /// Waits until no other thread runs. Whenever they cease to arrive, `hold` gets the stragglers and
    /// the time waited. It ends the wait by returning true, and must then keep them all still.
    pub fn stop(self, mut hold: impl FnMut(&[&T], Duration) -> bool) -> Pause<'a, T> {
        let world = self.world;
        let mut roster = world.roster.lock();
        self.me.state.store(BLOCKED, Relaxed);
        world.flag.0.store(1, Relaxed);
        // Parking takes the lock, so the dear fence is needed only for threads that do not park.
        let any_other = |roster: &Roster<T>, states: Range<u8>| {
            let mut others = roster.members.iter().filter(|&it| !std::ptr::eq(&**it, self.me));
            others.any(|member| states.contains(&member.state.load(Relaxed)))
        };
        let has_fenced = any_other(&roster, BLOCKED..PARKED);
        if has_fenced {
            world.fence.heavy();
        }
        if let Some(runner) = roster.members.iter().find(|member| member.is_running()).cloned() {
            drop(roster);
            spin_until(STOP_SPINS, || !runner.is_running());
            roster = world.roster.lock();
        }
        if !has_fenced && any_other(&roster, RUNNING..PARKED) {
            world.fence.heavy();
        }
        let count = |roster: &Roster<T>| roster.members.iter().filter(|it| it.is_running()).count();
        let (mut running, mut started) = (count(&roster), None);
        while running > 0 {
            let (started, before) = (*started.get_or_insert_with(Instant::now), running);
            roster = wait_for(
                &world.arrived,
                roster,
                (GRACE * running as u32).max(started.elapsed() / BACK_OFF_DIVISOR),
            );
            let stragglers = roster.members.iter().filter(|member| member.is_running());
            let stragglers: Vec<&T> = stragglers.map(|member| &member.data).collect();
            running = stragglers.len();
            if running >= before && hold(&stragglers, started.elapsed()) {
                break;
            }
        }
        Pause { world, me: self.me, roster: Some(roster), stopped: Stopped(()) }
    }
}

/// A stopped world. Dropping it resumes the threads.
pub(crate) struct Pause<'a, T> {
    world: &'a World<T>,
    me: &'a Member<T>,
    roster: Option<MutexGuard<'a, Roster<T>>>,
    stopped: Stopped,
}

impl<T> Pause<'_, T> {
    /// Every attached thread, the stopper included.
    pub fn members(&self) -> &[Arc<Member<T>>] {
        self.roster.as_ref().map_or(&[], |roster| &roster.members)
    }
}

impl<T> Deref for Pause<'_, T> {
    type Target = Stopped;

    fn deref(&self) -> &Stopped {
        &self.stopped
    }
}

impl<T> Drop for Pause<'_, T> {
    fn drop(&mut self) {
        let Some(mut roster) = self.roster.take() else { return };
        let mut anyone_parked = false;
        for member in &roster.members {
            // A parked thread does not write its own state until it holds the lock again.
            if let state @ PARKED.. = member.state.load(Relaxed) {
                let next = if state + 1 == PARKED + PATIENCE { RUNNING } else { state + 1 };
                member.state.store(next, Relaxed);
                anyone_parked = true;
            }
        }
        self.me.state.store(RUNNING, Relaxed);
        roster.turn_taken = false;
        self.world.flag.0.store(0, Release);
        drop(roster);
        if anyone_parked {
            self.world.resumed.notify_all();
        }
    }
}

/// A world in which no pause is under way, and none can begin.
pub(crate) struct Frozen<'a, T> {
    world: &'a World<T>,
    roster: MutexGuard<'a, Roster<T>>,
}

impl<T> Frozen<'_, T> {
    /// In a forked child, forgets every thread but `survivor`, and any pause that they asked for.
    pub fn keep_only(&mut self, survivor: Option<&Member<T>>) {
        self.roster.members.retain(|member| survivor.is_some_and(|me| std::ptr::eq(&**member, me)));
        self.roster.turn_taken = false;
        self.world.flag.0.store(0, Relaxed);
    }
}
