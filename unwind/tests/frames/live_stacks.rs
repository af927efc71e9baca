//! On live stacks, CFAs and save locations equal libunwind's.

use std::arch::naked_asm;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::hint::black_box;

use rootle_unwind::{
    Frame, FrameDetail, FrameVisitor, NATIVE, UnwindError, Unwinder, with_registers,
};

use crate::libunwind::{self, Seen};

struct Detailed(Vec<Seen>);

impl FrameVisitor<()> for Detailed {
    fn needs_detail(&self) -> bool {
        true
    }

    fn frame(&mut self, _: Frame, _: &()) -> Result<(), UnwindError> {
        unreachable!("every frame is detailed")
    }

    fn detailed_frame(
        &mut self,
        frame: Frame,
        _: &(),
        detail: &FrameDetail<'_>,
    ) -> Result<(), UnwindError> {
        let saved = NATIVE.callee_saved.iter().map(|r| detail.registers().slot(r)).collect();
        self.0.push(Seen { address: frame.address.get(), sp: frame.sp.0, saved });
        Ok(())
    }
}

/// Lets the inner loop run, and keeps registers where it hands over to the general step.
#[derive(Default)]
struct Quick {
    frames: Vec<Frame>,
    detailed: Vec<Seen>,
}

impl FrameVisitor<()> for Quick {
    fn frame(&mut self, frame: Frame, _: &()) -> Result<(), UnwindError> {
        self.frames.push(frame);
        Ok(())
    }

    fn detailed_frame(
        &mut self,
        frame: Frame,
        note: &(),
        detail: &FrameDetail<'_>,
    ) -> Result<(), UnwindError> {
        let mut seen = Detailed(Vec::new());
        seen.detailed_frame(frame, note, detail)?;
        self.detailed.append(&mut seen.0);
        self.frame(frame, note)
    }
}

thread_local!(static FRAMES_COMPARED: Cell<usize> = const { Cell::new(0) });

extern "C" fn compare() {
    let unwinder = Unwinder::new(());
    with_registers(|start| {
        let (mut ours, mut quick) = (Detailed(Vec::new()), Quick::default());
        // SAFETY: the frames are this thread's.
        unsafe {
            unwinder.session().walk(start, &mut ours).unwrap();
            unwinder.session().walk(start, &mut quick).unwrap();
        }
        let mut theirs = libunwind::frames();
        theirs.drain(..theirs.iter().position(|frame| frame.sp == ours.0[0].sp).unwrap());
        assert_eq!(ours.0, theirs);
        assert_eq!(quick.frames.len(), theirs.len());
        for (frame, caller) in quick.frames.iter().zip(&theirs[1..]) {
            assert_eq!(frame.cfa.0, caller.sp);
        }
        assert!(quick.detailed.iter().all(|frame| theirs.contains(frame)));
        FRAMES_COMPARED.set(theirs.len());
    });
}

#[inline(never)]
fn recurse(depth: usize, innermost: extern "C" fn()) {
    if depth == 0 {
        innermost()
    } else {
        recurse(depth - 1, innermost)
    }
    black_box(depth);
}

#[test]
fn a_deep_recursion() {
    recurse(1000, compare);
    assert!(FRAMES_COMPARED.get() > 1000);
}

#[test]
fn a_callback_from_qsort() {
    extern "C" fn order(_: *const c_void, _: *const c_void) -> c_int {
        compare();
        0
    }
    let mut numbers = [0u32; 16];
    // SAFETY: the array has that many elements of that size.
    unsafe { libc::qsort(numbers.as_mut_ptr().cast(), numbers.len(), 4, Some(order)) };
    assert_ne!(FRAMES_COMPARED.get(), 0);
}

#[test]
fn a_signal_handler_on_an_alternate_stack() {
    extern "C" fn handle(_: c_int) {
        recurse(3, compare);
    }
    extern "C" fn raise() {
        // SAFETY: the signal has a handler.
        unsafe { libc::raise(libc::SIGUSR1) };
    }
    let memory = vec![0u8; 1 << 20].leak();
    let stack =
        libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: memory.len() };
    // SAFETY: the stack is never freed, and no other test uses the signal.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handle as *const () as usize, libc::SA_ONSTACK);
        libc::sigaltstack(&raw const stack, std::ptr::null_mut());
        libc::sigaction(libc::SIGUSR1, &raw const action, std::ptr::null_mut());
    }
    recurse(300, raise);
    assert!(FRAMES_COMPARED.get() > 303);
}

/// Realigns the stack as gcc does: the CFA is read from memory, and rbp is saved where it points.
#[unsafe(naked)]
extern "C" fn realigned(callee: extern "C" fn()) {
    naked_asm!(
        ".cfi_startproc",
        "lea r10, [rsp + 8]",
        ".cfi_def_cfa r10, 0",
        "and rsp, -64",
        "push qword ptr [r10 - 8]",
        "push rbp",
        "mov rbp, rsp",
        ".cfi_escape 0x10, 6, 2, 0x76, 0", // rbp is at rbp + 0
        "push r10",
        ".cfi_escape 0x0F, 3, 0x76, 0x78, 6", // the CFA is *(rbp - 8)
        "push rbx",
        ".cfi_escape 0x10, 3, 2, 0x76, 0x70", // rbx is at rbp - 16
        "call rdi",
        "pop rbx",
        "pop r10",
        "pop rbp",
        "lea rsp, [r10 - 8]",
        "ret",
        ".cfi_endproc",
    )
}

/// Keeps rbx in r12, and makes its call after an early return. The other way round, libunwind
/// would take the holder's value after restoring it, though DWARF means the one before.
#[unsafe(naked)]
extern "C" fn shuffled(callee: extern "C" fn()) {
    naked_asm!(
        ".cfi_startproc",
        "push r12",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset r12, -16",
        "test rdi, rdi",
        "jnz 2f",
        ".cfi_remember_state",
        "pop r12",
        ".cfi_def_cfa_offset 8",
        ".cfi_restore r12",
        "ret",
        "2:",
        ".cfi_restore_state",
        "mov r12, rbx",
        ".cfi_register rbx, r12",
        "call rdi",
        "pop r12",
        "ret",
        ".cfi_endproc",
    )
}

#[test]
fn frames_with_expressions_and_remembered_state() {
    extern "C" fn middle() {
        shuffled(compare);
    }
    realigned(middle);
    assert_ne!(FRAMES_COMPARED.get(), 0);
}
