//! Register locations, kept lazily.
//!
//! Most frames save several registers that nobody asks about. So the walk only logs each frame's
//! row and CFA, and works out the locations when they are needed, or when the log is full.

use std::mem::MaybeUninit;

use crate::cfi::{Row, Rule};
use crate::registers::Whereabouts;
use crate::{Cfa, Registers, Slot};

/// Settling reads only the last few entries, so a longer log spreads its cost further.
const CAPACITY: usize = 128;

pub(crate) struct Trail<'a> {
    /// As they were before the logged frames.
    registers: Registers,
    log: [MaybeUninit<(&'a Row, Cfa)>; CAPACITY],
}

/// How much of a trail is filled. It is apart from the trail so that it can stay in registers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Logged {
    frames: usize,
    changed: u64,
}

impl<'a> Trail<'a> {
    pub fn new(registers: &Registers) -> Self {
        Self { registers: registers.clone(), log: [MaybeUninit::uninit(); CAPACITY] }
    }

    /// Logs a frame that saves registers only at offsets from its CFA.
    ///
    /// # Safety
    /// `logged` must be the last value that this trail returned, or the default after settling.
    #[inline(always)]
    pub unsafe fn push(&mut self, logged: Logged, row: &'a Row, cfa: Cfa) -> Logged {
        // SAFETY: this function never returns a full log.
        unsafe { self.log.get_unchecked_mut(logged.frames) }.write((row, cfa));
        let logged = Logged { frames: logged.frames + 1, changed: logged.changed | row.changed.0 };
        if logged.frames < CAPACITY {
            return logged;
        }
        // SAFETY: `logged` is up to date.
        unsafe { self.settle_full(logged) };
        Logged::default()
    }

    #[cold]
    #[inline(never)]
    unsafe fn settle_full(&mut self, logged: Logged) {
        // SAFETY: the caller's promise.
        unsafe { self.settle(logged) };
    }

    /// Empties the log, and returns the registers of the frame after the logged ones.
    ///
    /// # Safety
    /// As for `push`.
    #[inline]
    pub unsafe fn settle(&mut self, logged: Logged) -> &mut Registers {
        let mut pending = logged.changed;
        for entry in self.log[..logged.frames].iter().rev() {
            if pending == 0 {
                break;
            }
            // SAFETY: `push` wrote every entry below `logged.frames`.
            let (row, cfa) = unsafe { entry.assume_init() };
            if pending & row.changed.0 == 0 {
                continue;
            }
            for (register, rule) in &row.registers {
                if let (true, Rule::AtCfa(offset)) =
                    (crate::RegisterSet(pending).contains(*register), rule)
                {
                    self.registers.set(
                        *register,
                        Whereabouts::Saved(Slot(cfa.0.wrapping_add(*offset as usize))),
                    );
                }
            }
            pending &= !row.changed.0;
        }
        &mut self.registers
    }
}
