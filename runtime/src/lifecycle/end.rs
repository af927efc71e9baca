//! What is left to do when the process exits.

use crate::fatal;
use crate::process::RUNTIME;
use crate::stub::{EntryPoint, Step, StubFrame, entry_stub, thunk};
use crate::thread::{Mode, Thread};

static WRITE_PROFILE: EntryPoint = EntryPoint::new(write_profile);

/// It goes through the stub, since it collects.
#[unsafe(naked)]
pub(super) extern "C" fn at_exit() {
    thunk!(entry_stub, WRITE_PROFILE)
}

fn write_profile(frame: &StubFrame) -> Step {
    if Thread::current().mode() == Mode::Runtime {
        fatal::warn("no heap profile is written, since a hook or a visitor has called exit");
    } else if let Some(heap) = RUNTIME.heap() {
        RUNTIME.attach(heap);
        RUNTIME.write_last_profile(frame);
        RUNTIME.detach("exit");
    }
    Step::ReturnNothing
}
