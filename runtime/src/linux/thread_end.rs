//! Two ways to learn that a thread ends: a call as it goes, and a sign once it has gone.

use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::mem::zeroed;
use std::ptr::without_provenance;

use super::task::Task;

/// glibc's `PTHREAD_DESTRUCTOR_ITERATIONS`.
const DESTRUCTOR_ROUNDS: usize = 4;

/// A key whose value counts the rounds of destructors that an exiting thread has run.
pub struct ExitKey(libc::pthread_key_t);

/// What the key's destructor is given.
pub type Round = *mut c_void;

impl ExitKey {
    /// `None` if the process has used up its keys.
    pub fn new(destructor: extern "C" fn(Round)) -> Option<Self> {
        let mut key = 0;
        // SAFETY: `key` is writable.
        (unsafe { libc::pthread_key_create(&raw mut key, Some(destructor)) } == 0)
            .then_some(Self(key))
    }

    /// Has the destructor called when this thread exits.
    pub fn arm(&self) {
        self.set(1);
    }

    /// For the destructor: has it called again after those of other keys, unless it is too late.
    pub fn wait_a_round(&self, round: Round) -> bool {
        // Sanitizers retire a thread in the last round.
        let has_time = round.addr() < DESTRUCTOR_ROUNDS - 1;
        if has_time {
            self.set(round.addr() + 1);
        }
        has_time
    }

    fn set(&self, round: usize) {
        // SAFETY: the key exists, and its value is never read as a pointer.
        unsafe { libc::pthread_setspecific(self.0, without_provenance(round)) };
    }
}

/// Tells whether the thread that made it has run its last instruction.
///
/// It is a robust mutex that the thread never unlocks. The kernel marks it before `pthread_join`
/// returns, whereas the thread's number lingers a little longer.
pub struct Lifeline {
    task: Task,
    /// `None` where the kernel keeps no list of robust mutexes, as under qemu.
    mutex: Option<Box<UnsafeCell<libc::pthread_mutex_t>>>,
}

// SAFETY: the mutex is touched only by libc's functions for it.
unsafe impl Sync for Lifeline {}

impl Lifeline {
    pub fn new() -> Self {
        // SAFETY: each object is initialised before its use, and the mutex never moves.
        let mutex = unsafe {
            let (mut head, mut bytes) = (0usize, 0usize);
            let has_list =
                libc::syscall(libc::SYS_get_robust_list, 0, &raw mut head, &raw mut bytes) == 0
                    && head != 0;
            let (mutex, mut attributes) = (Box::new(UnsafeCell::new(zeroed())), zeroed());
            libc::pthread_mutexattr_init(&raw mut attributes);
            libc::pthread_mutexattr_setrobust(&raw mut attributes, libc::PTHREAD_MUTEX_ROBUST);
            let is_held = has_list
                && libc::pthread_mutex_init(mutex.get(), &raw const attributes) == 0
                && libc::pthread_mutex_trylock(mutex.get()) == 0;
            is_held.then_some(mutex)
        };
        Self { task: Task::current(), mutex }
    }

    /// Drop the lifeline only once this has said so, or in a forked child: until then the thread's
    /// list of robust mutexes leads to it.
    pub fn has_ended(&mut self) -> bool {
        let Some(mutex) = &self.mutex else { return !self.task.exists() };
        // SAFETY: the mutex is initialised, and is unlocked only if this thread has just got it.
        unsafe {
            libc::pthread_mutex_trylock(mutex.get()) == libc::EOWNERDEAD && {
                libc::pthread_mutex_unlock(mutex.get());
                true
            }
        }
    }
}
