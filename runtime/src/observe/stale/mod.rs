//! Under stress, explains the fault that a stale reference causes.
//!
//! The collector makes the blocks that it empties inaccessible, and overwrites other freed memory
//! with a word that is no address. So the first use of a stale reference faults, or else the first
//! use of a pointer that is read through it.

mod cause;

use std::ffi::c_int;
use std::ops::Range;
use std::ptr::{null, null_mut, with_exposed_provenance};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use rootle_collector::{Address, Grave, Heap, POISON};
use rootle_stackmap::Walker;
use rootle_stackmap::unwind::{CodeAddress, ReturnAddress, Start, Symbolizer, with_registers};

use self::cause::Scene;
use crate::fatal;
use crate::linux::context::{Context, lowest_readable};
use crate::linux::loader::Loader;
use crate::stub::StubFrame;
use crate::thread::Thread;

/// x86-64 sends the second for a wild address in the frame pointer.
const FAULTS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];
/// The bits of an address that neither a tag nor a field's offset changes.
const MIDDLE_BITS: usize = 0xFFFF_FFF0_0000;
/// On both architectures the general registers lie within this many words of a `mcontext_t`.
const REGISTER_WORDS: usize = 32;
const MAX_FRAMES_SHOWN: usize = 32;
/// So much of the stack is searched for a tagged copy of the reference.
const STACK_BYTES_SEARCHED: usize = 16 << 10;

const FOLLOWED_POISON: &str =
    "it followed a pointer that was read from an object which a collection had moved or freed";
const KEPT_ELSEWHERE: &str = "no undeclared word or global variable holds it now, so it was kept \
    in a frame, as an integer or with a tag that the config does not describe; or by foreign code, \
    which needs rootle_store, rootle_handle_new, rootle_add_root or rootle_pin";

/// Only messages depend on this, so relaxed accesses will do.
pub struct StaleTrap {
    /// The latest collection, and the thread that runs it.
    current: (AtomicU64, AtomicUsize),
    /// The number of each recent collection, and where its thread was.
    history: [(AtomicU64, AtomicUsize); 1024],
}

impl StaleTrap {
    /// Gives the faults a handler if they have none, since [`Self::explain`] is called in front of handlers.
    pub(super) fn start() -> Box<Self> {
        extern "C" fn no_handler(signal: c_int) {
            end_by(signal);
        }
        for signal in FAULTS {
            // SAFETY: zeroes are a valid action, and the handler has the signature that it calls for.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, null(), &raw mut action);
                if action.sa_sigaction == libc::SIG_DFL {
                    action.sa_sigaction = no_handler as *const () as usize;
                    libc::sigaction(signal, &raw const action, null_mut());
                }
            }
        }
        Box::new(Self {
            current: Default::default(),
            history: std::array::from_fn(|_| Default::default()),
        })
    }

    /// The calling thread is about to run the collection of this number.
    pub fn note_pause(&self, number: u64) {
        self.current.0.store(number, Relaxed);
        self.current.1.store(Thread::current().address(), Relaxed);
    }

    /// The thread whose block is at `thread` is stopped in `frame`.
    #[inline]
    pub fn note_stack(&self, thread: usize, frame: &StubFrame) {
        if self.current.1.load(Relaxed) == thread {
            let number = self.current.0.load(Relaxed);
            let entry = &self.history[number as usize % self.history.len()];
            entry.0.store(number, Relaxed);
            entry.1.store(frame.return_address(), Relaxed);
        }
    }

    /// If a stale reference caused this signal, says so and returns true. The process then ends by the
    /// signal as soon as the handler returns, so that a debugger or a core file shows the instruction.
    ///
    /// # Safety
    /// `frame` must be that of the running handler, which the kernel has called.
    pub unsafe fn explain(
        &self,
        heap: &Heap,
        loader: &Loader,
        with_walker: impl FnOnce(&mut dyn FnMut(&Walker)),
        frame: &StubFrame,
    ) -> bool {
        let [signal, info, context] = frame.leading();
        let signal = signal as c_int;
        if !FAULTS.contains(&signal) {
            return false;
        }
        // SAFETY: the caller's promise.
        let Some(fault) = (unsafe {
            Fault::recognise(
                heap,
                &*with_exposed_provenance(info),
                &*with_exposed_provenance(context),
            )
        }) else {
            return false;
        };
        Thread::current().uninterrupted(|| {
            // SAFETY: the caller's promise.
            let scene = unsafe { scene(loader, frame) };
            with_walker(&mut |walker| {
                with_registers(|start| {
                    // The handler may be on a small stack, and reading debug information takes a large one.
                    std::thread::scope(|scope| {
                        // SAFETY: this thread waits, so its frames stay.
                        let message =
                            || unsafe { fault.message(self, heap, &scene, walker, start) };
                        let report = move || fatal::warn(message());
                        if std::thread::Builder::new().spawn_scoped(scope, report).is_err() {
                            report();
                        }
                    });
                })
            });
            end_by(signal);
        });
        true
    }

    fn trigger_of(&self, collection: u64) -> Option<CodeAddress> {
        let (number, address) = &self.history[collection as usize % self.history.len()];
        (number.load(Relaxed) == collection)
            .then(|| CodeAddress::Return(ReturnAddress(address.load(Relaxed))))
    }
}

/// The faulting thread finds this out itself, since it may hold the loader's lock.
///
/// # Safety
/// As for [`StaleTrap::explain`].
unsafe fn scene(loader: &Loader, frame: &StubFrame) -> Scene {
    let [_, _, context] = frame.leading();
    let registers = context + std::mem::offset_of!(libc::ucontext_t, uc_mcontext);
    // SAFETY: the caller's promise.
    let context = unsafe { Context::of_handler(context, frame.caller_stack_pointer()) };
    let own = Thread::current().own_stack();
    let top = context.map(|it| it.start().stack_pointer().0).filter(|top| own.contains(top));
    let stack =
        top.map_or(0..0, |top| lowest_readable(top)..own.end.min(top + STACK_BYTES_SEARCHED));
    Scene {
        variables: loader.with_modules(|all| all.iter().flat_map(|it| it.data()).collect()),
        frames: [registers..registers + REGISTER_WORDS * size_of::<usize>(), stack],
    }
}

/// The signal is blocked in its handler, so it arrives in the state that the handler interrupted.
fn end_by(signal: c_int) {
    // SAFETY: both calls are async-signal-safe.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

enum Fault {
    EmptiedBlock { address: Address, grave: Grave },
    Poison,
}

impl Fault {
    fn recognise(heap: &Heap, info: &libc::siginfo_t, context: &libc::ucontext_t) -> Option<Self> {
        // Otherwise a process sent it.
        if info.si_code <= 0 {
            return None;
        }
        let is_poison = |word: &usize| (word ^ POISON) & MIDDLE_BITS == 0;
        // SAFETY: faults have an address, and the machine context is that large and has no padding there.
        let (address, registers) = unsafe {
            (
                info.si_addr().addr(),
                &*(&raw const context.uc_mcontext).cast::<[usize; REGISTER_WORDS]>(),
            )
        };
        // x86-64 gives no address for one that is not canonical.
        if is_poison(&address)
            || (address == 0 && info.si_code == libc::SI_KERNEL && registers.iter().any(is_poison))
        {
            return Some(Self::Poison);
        }
        let address = Address::new(address);
        Some(Self::EmptiedBlock { address, grave: heap.grave_at(address)? })
    }

    /// # Safety
    /// `start` must be in the fault's handler, which must not return meanwhile, and `scene` be its own.
    unsafe fn message(
        &self,
        trap: &StaleTrap,
        heap: &Heap,
        scene: &Scene,
        walker: &Walker,
        start: &Start,
    ) -> String {
        // SAFETY: the caller's promise.
        let frames = unsafe { walker.session().backtrace(start) };
        let handlers =
            frames.iter().take_while(|frame| matches!(frame, CodeAddress::Return(_))).count();
        let (frames, mut symbolizer) = (&frames[handlers..], Symbolizer::new());
        let place =
            frames.first().map_or("unknown code".into(), |&frame| symbolizer.describe(frame));
        let (event, object) = match self {
            Self::Poison => (FOLLOWED_POISON.to_owned(), None),
            Self::EmptiedBlock { address, grave: Grave { collection, object } } => {
                let trigger = trap.trigger_of(*collection);
                let trigger =
                    trigger.map(|it| format!(", called from {},", symbolizer.describe(it)));
                let what = match object {
                    Some(Range { start, end }) => format!(
                        "the object at {start:?} of {} bytes, whose byte {} was used",
                        *end - *start,
                        *address - *start
                    ),
                    None => format!("the objects around {address:?}"),
                };
                let trigger = trigger.unwrap_or_default();
                (format!("collection {collection}{trigger} moved or freed {what}"), object.as_ref())
            }
        };
        // SAFETY: the caller's promise.
        let causes = unsafe { scene.causes(heap, object, &mut symbolizer) };
        let causes = match (causes.join("\n  "), object) {
            (none, _) if none.is_empty() => KEPT_ELSEWHERE.to_owned(),
            (causes, Some(_)) => causes,
            (causes, None) => format!("the stale reference itself is lost, but probably {causes}"),
        };
        let backtrace = symbolizer.format_backtrace(&frames[..frames.len().min(MAX_FRAMES_SHOWN)]);
        format!("a stale reference was used in {place}\n  {event}\n  {causes}\n{backtrace}")
    }
}
