//! The handler of the signal that asks a straggler to stop.
//!
//! In managed code, or in a call at which managed code expects no collection, it returns, and the
//! thread is asked again. Anywhere else the thread waits here, with its stack ambiguous.

use std::ptr::with_exposed_provenance;
use std::time::Duration;

use rootle_stackmap::Situation;

use super::handling;
use crate::fatal;
use crate::linux::context::{self, Context, Unfinished};
use crate::linux::signal::Mask;
use crate::linux::stop_signal;
use crate::linux::task::Task;
use crate::process::{RUNTIME, Runtime};
use crate::scan::stacks::Stacks;
use crate::stub::{EntryPoint, Step, StubFrame, entry_stub, thunk};
use crate::thread::handler::Handler;
use crate::thread::hold::Request;
use crate::thread::{Mode, Thread};

/// A stop in a PLT, or at an instruction with wrong CFI, cannot tell what called it. A few more tries
/// find a better place, unless the code has no CFI at all.
const TRIES_WITHOUT_CFI: u32 = 2;
/// How long a thread waits for the others to stop, at the least, before it runs on for a while.
const LEAST_PATIENCE: Duration = Duration::from_millis(10);
/// How long a collection waits for a handler that has cut into managed code, before it gives up.
pub const HANDLER_PATIENCE: Duration = Duration::from_secs(1);
/// What the program's handlers may need of the alternate stack, while this one stays on it.
const ROOM_FOR_HANDLERS: usize = 32 << 10;

static ENTRY: EntryPoint = EntryPoint::new(begin);

#[unsafe(naked)]
unsafe extern "C" fn handler() {
    thunk!(entry_stub, ENTRY)
}

/// Returns false if the signal cannot be sent.
pub fn send(runtime: &Runtime, task: Task) -> bool {
    // SAFETY: `begin` passes on the signals that are not ours.
    unsafe { runtime.stop_signal.send(task, handler as *const () as usize) }
}

fn begin(frame: &StubFrame) -> Step {
    // SAFETY: the kernel passed it, since the handler is installed with SA_SIGINFO.
    let info = unsafe { &*with_exposed_provenance(frame.arguments[1].get()) };
    if let Some(other) = RUNTIME.stop_signal.other_handler(info) {
        return Step::Jump(other);
    }
    let thread = Thread::current();
    let Some(request) = thread.hold.request() else { return Step::ReturnNothing };
    if thread.mode() == Mode::Runtime {
        // A loop around a call such as `rootle_stat` is nearly always here.
        thread.defer(Mask::of(&[stop_signal::SIGNAL]));
        return Step::ReturnNothing;
    }
    let can_answer = (thread.mode().is_running() || thread.mode() == Mode::Waiting)
        && RUNTIME.started.get().is_some_and(|it| it.stop_flag.is_raised());
    let Some(handler) = Handler::of(frame).filter(|_| can_answer) else {
        thread.hold.reset();
        return Step::ReturnNothing;
    };
    let context = handler.context();
    context.finish_word_of_copy();
    let is_unsettled = thread.mode() == Mode::Unsettled;
    // A fork holds the runtime's locks while it waits for malloc's, which this thread may hold.
    let can_stop = thread.in_runtime(|| {
        RUNTIME
            .fork_gate
            .try_read()
            .is_some_and(|_gate| can_stop(thread, context, &request, is_unsettled))
    });

    let step = handling::open(thread, handler, context::make_call as *const () as usize, end_call);
    let call = request.call.and_then(|seen| context.unfinished(&seen));
    let is_cramped = context
        .alternate_stack()
        .is_some_and(|stack| frame.address() - stack.start < ROOM_FOR_HANDLERS);
    if let Some(call) = call.filter(|call| !(call.restarts && is_cramped)) {
        thread.hold.reset();
        if begin_call(thread, frame, context, call, can_stop) {
            return step;
        }
    } else if can_stop {
        thread.uninterrupted(|| {
            thread.attachment().mutator.set_top(frame.top());
            thread.hold.offer(LEAST_PATIENCE.max(request.waited));
        });
    } else {
        thread.hold.reset();
    }
    handling::close(frame, true);
    Step::ReturnNothing
}

fn can_stop(thread: &Thread, context: Context, request: &Request, is_unsettled: bool) -> bool {
    RUNTIME.forget_left_handlers(thread, context.stack_pointer());
    if request.wants_backtrace {
        let mut start = context.start();
        Stacks::of_thread(thread, &RUNTIME.fibers.read()).confine(&mut start);
        // SAFETY: the bounds have just been set.
        fatal::write(
            &RUNTIME.with_any_walker(|walker| unsafe { fatal::backtrace(walker, &start) }),
        );
    }
    // Whatever made the call, it is not in the middle of an allocation or a barrier.
    let is_asleep = request.call.is_some() && context.is_at_system_call();
    let can_stop = is_asleep
        || match RUNTIME.situation(thread, context) {
            Situation::Foreign => true,
            Situation::Unknown => request.refusals >= TRIES_WITHOUT_CFI,
            Situation::Managed | Situation::UnderLeafCall => false,
        };
    if can_stop && request.waited >= HANDLER_PATIENCE && !RUNTIME.can_stop_under_handlers(thread) {
        thread.shelter_handler();
    }
    if is_unsettled && thread.handlers.is_empty() {
        RUNTIME.note_landing(thread, context.stack_pointer());
    }
    can_stop && RUNTIME.can_stop_under_handlers(thread)
}

/// Prepares to finish the system call that the signal broke off, as a blocking call. The program
/// then sees no `EINTR`, and later collections need no signal. Returns false if one of the
/// program's signals has come, which would have broken it off too.
fn begin_call(
    thread: &Thread,
    frame: &StubFrame,
    context: Context,
    call: Unfinished,
    can_stop: bool,
) -> bool {
    thread.set_mode(Mode::Runtime);
    (!context.mask()).unblock();
    if thread.has_deferred_signals() {
        return false;
    }
    frame.arguments[0].set(call.number as usize);
    frame.arguments[1].set(call.restarts.into());
    if can_stop {
        thread.block(frame);
    } else {
        thread.set_mode(Mode::Waiting);
    }
    true
}

fn end_call(frame: &StubFrame, result: Option<usize>) -> Step {
    handling::close(frame, result.is_some());
    if let Some((handler, result)) = Handler::of(frame).zip(result) {
        let [number, restarts] = frame.leading();
        handler
            .context()
            .finish(Unfinished { number: number as _, restarts: restarts != 0 }, result);
    }
    Step::ReturnNothing
}
