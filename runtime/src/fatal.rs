//! Messages on standard error, and those that end the process.

use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rootle_stackmap::Walker;
use rootle_stackmap::unwind::{CodeAddress, Start, Symbolizer, with_registers};

pub use crate::linux::stderr::write;
use crate::thread::{Mode, Thread};

/// More than this only buries the message.
const MAX_FRAMES_SHOWN: usize = 64;

/// Writes a line.
pub fn warn(message: impl Display) {
    write(&format!("rootle: {}\n", message.to_string().trim_end()));
}

/// Writes a line and aborts.
#[cold]
pub fn abort(message: impl Display) -> ! {
    take_last_word();
    warn(message);
    std::process::abort()
}

/// Aborts, and shows where the program made the call that is at fault.
#[cold]
pub(crate) fn misuse(walker: &Walker, message: impl Display) -> ! {
    take_last_word();
    warn(message);
    // SAFETY: these are the caller's own frames.
    write(&with_registers(|start| unsafe { backtrace(walker, start) }));
    std::process::abort()
}

/// The program's frames from `start` outwards, one to a line.
///
/// # Safety
/// The frames must stay in place meanwhile.
pub unsafe fn backtrace(walker: &Walker, start: &Start) -> String {
    // SAFETY: the caller's promise.
    let addresses = unsafe { walker.session().backtrace(start) };
    let mut symbolizer = Symbolizer::new();
    let own = addresses.iter().take_while(|&&address| is_own(&mut symbolizer, address)).count();
    let program = &addresses[own..];
    let shown = program.chunk_by(PartialEq::eq).take(MAX_FRAMES_SHOWN).map(<[_]>::len).sum();
    let mut text = symbolizer.format_backtrace(&program[..shown]);
    if shown < program.len() {
        text += &format!("  ... and {} more frames\n", program.len() - shown);
    }
    text
}

fn is_own(symbolizer: &mut Symbolizer, address: CodeAddress) -> bool {
    let function = symbolizer.frames(address).pop().and_then(|frame| frame.function);
    function.is_some_and(|name| {
        ["rootle::", "rootle_runtime::", "rootle_unwind::", "core::ops::"]
            .iter()
            .any(|own| name.contains(own))
    })
}

/// Threads often fail together. The first speaks, and the others wait for the end.
fn take_last_word() {
    // A static, since any layer may fail. Relaxed: it guards no memory.
    static SPEAKER: AtomicUsize = AtomicUsize::new(0);
    let thread = Thread::current();
    thread.set_mode(Mode::Runtime);
    let speaker = SPEAKER.compare_exchange(0, thread.address(), Relaxed, Relaxed);
    if speaker.is_err_and(|speaker| speaker != thread.address()) {
        std::thread::sleep(std::time::Duration::from_secs(10));
    }
}
