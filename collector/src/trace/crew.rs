//! The threads that help with big collections. Between jobs they fault in new memory, do a
//! chore, or sleep.

use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::space::Untouched;
use crate::sync::{AtomicUsize, Condvar, Mutex, back_off};
use crate::valgrind;

type Job = &'static (dyn Fn(usize) + Sync);
/// Does a little, and returns whether there is more.
type Chore = Arc<dyn Fn() -> bool + Send + Sync>;

#[derive(Default)]
struct Board {
    job: Option<Job>,
    /// The worker numbers that the job has left.
    vacancies: std::ops::Range<usize>,
    /// Work for a helper that has no job.
    untouched: Untouched,
    /// More of it, for one helper at a time.
    chore: Option<Chore>,
    is_chore_taken: bool,
    dismissed: bool,
}

pub(super) struct Shared {
    board: Mutex<Board>,
    posted: Condvar,
    at_work: AtomicUsize,
}

pub(crate) struct Crew {
    pub(super) shared: Arc<Shared>,
    helpers: usize,
}

impl Crew {
    pub fn new() -> Self {
        let board = Mutex::new(Board::default());
        let shared = Shared { board, posted: Condvar::new(), at_work: AtomicUsize::new(0) };
        Self { shared: Arc::new(shared), helpers: 0 }
    }

    /// Starts up to `helpers` threads. It calls libc, so it must not run in a pause.
    pub fn start(helpers: usize) -> Self {
        let mut crew = Self::new();
        with_signals_blocked(|| {
            // A process at its limit of threads collects with those that it gets.
            crew.helpers = (0..helpers)
                .map_while(|_| {
                    let shared = Arc::clone(&crew.shared);
                    let builder = std::thread::Builder::new().name("rootle-worker".into());
                    builder.spawn(move || shared.serve()).ok()
                })
                .count();
        });
        crew
    }

    /// The threads that can work at once, the caller included.
    pub fn size(&self) -> usize {
        self.helpers + 1
    }

    /// Runs `job(0)` here. Helpers that wake before it returns run it too, with numbers below
    /// `workers`; none is waited for unless it has begun.
    pub fn run(&self, workers: usize, job: &(dyn Fn(usize) + Sync)) {
        // SAFETY: only the lifetime changes. `Posting` takes the job down and waits for its
        // workers before this function returns or unwinds.
        let posted = unsafe { std::mem::transmute::<&(dyn Fn(usize) + Sync), Job>(job) };
        let _posting = Posting::new(&self.shared, posted, workers);
        job(0);
    }

    /// Has a helper fault in `untouched`, if there is one with nothing else to do.
    pub fn fault_in(&self, untouched: Untouched) {
        self.shared.board.lock().untouched.advance(untouched);
        self.shared.posted.notify_one();
    }

    /// Has a helper with nothing else to do call `chore` until it returns false. No call runs once
    /// the crew has been dropped.
    pub fn assign(&self, chore: Chore) {
        self.shared.board.lock().chore = Some(chore);
        self.shared.posted.notify_one();
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        let mut board = self.shared.board.lock();
        board.dismissed = true;
        self.shared.posted.notify_all();
        while board.is_chore_taken {
            board = self.shared.posted.wait(board);
        }
    }
}

struct Posting<'a>(&'a Shared);

impl<'a> Posting<'a> {
    fn new(shared: &'a Shared, job: Job, workers: usize) -> Self {
        let mut board = shared.board.lock();
        (board.job, board.vacancies) = (Some(job), 1..workers);
        drop(board);
        shared.posted.notify_all();
        Self(shared)
    }
}

impl Drop for Posting<'_> {
    fn drop(&mut self) {
        self.0.board.lock().job = None;
        let mut attempts = 0_u32;
        while self.0.at_work.load(Acquire) != 0 {
            back_off(attempts);
            attempts = attempts.saturating_add(1);
        }
    }
}

impl Shared {
    pub(super) fn serve(&self) {
        let mut board = self.board.lock();
        while !board.dismissed {
            if let Some(job) = board.job
                && let Some(worker) = board.vacancies.next()
            {
                // Relaxed: the lock orders this before the poster's wait.
                self.at_work.fetch_add(1, Relaxed);
                drop(board);
                valgrind::unreported(|| job(worker));
                self.at_work.fetch_sub(1, Release);
                board = self.board.lock();
            } else if let Some(chunk) = board.untouched.split_off_chunk() {
                drop(board);
                chunk.fault_in();
                board = self.board.lock();
            } else if !board.is_chore_taken
                && let Some(chore) = board.chore.take()
            {
                board.is_chore_taken = true;
                drop(board);
                let has_more = valgrind::unreported(&*chore);
                board = self.board.lock();
                board.is_chore_taken = false;
                // It may have been assigned anew meanwhile.
                board.chore = board.chore.take().or(has_more.then_some(chore));
                if board.dismissed {
                    self.posted.notify_all();
                }
            } else {
                board = self.posted.wait(board);
            }
        }
    }
}

/// Threads inherit their signal mask, and workers must take no signal meant for the program.
fn with_signals_blocked(spawn: impl FnOnce()) {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: `sigfillset` initialises `all`, and `pthread_sigmask` initialises `before`.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
    }
    spawn();
    // SAFETY: `before` was initialised above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut()) };
}
