//! Register locations, kept lazily.
//!
//! Most frames save several registers that nobody asks about. So the inner loop only logs each
//! frame's row and CFA, and after a batch of frames the last few entries give the locations.

use std::mem::MaybeUninit;

use crate::cfi::{Row, Rule};
use crate::registers::Whereabouts;
use crate::{Cfa, RegisterSet, Registers, Slot};

/// Settling costs about as much as ten frames, so a longer batch would gain little.
pub(crate) const BATCH: usize = 256;

/// Frames that save registers only at offsets from their CFA.
pub(crate) struct Trail<'a, 'log> {
    log: &'log mut Log<'a>,
    frames: usize,
    changed: u64,
}

/// The storage is apart from the trail, so that the trail can stay in registers.
pub(crate) type Log<'a> = [MaybeUninit<(&'a Row, Cfa)>; BATCH];

impl<'a, 'log> Trail<'a, 'log> {
    #[inline(always)]
    pub fn new(log: &'log mut Log<'a>) -> Self {
        Self { log, frames: 0, changed: 0 }
    }

    #[inline(always)]
    pub fn frames(&self) -> usize {
        self.frames
    }

    #[inline(always)]
    pub fn push(&mut self, row: &'a Row, cfa: Cfa) {
        self.log[self.frames].write((row, cfa));
        self.frames += 1;
        self.changed |= row.changed.0;
    }

    /// Turns the registers of the first frame into those of the last frame's caller.
    #[inline(always)]
    pub fn settle(self, registers: &mut Registers) {
        // SAFETY: `push` wrote every entry below `frames`.
        settle(
            unsafe { self.log[..self.frames].assume_init_ref() },
            RegisterSet(self.changed),
            registers,
        );
    }
}

fn settle(log: &[(&Row, Cfa)], mut pending: RegisterSet, registers: &mut Registers) {
    for &(row, cfa) in log.iter().rev() {
        if pending.0 == 0 {
            break;
        }
        if pending.0 & row.changed.0 != 0 {
            restore(registers, row, cfa, pending);
            pending.0 &= !row.changed.0;
        }
    }
}

/// Notes where a frame saved those of the `wanted` registers that lie at offsets from its CFA.
#[inline]
pub(crate) fn restore(registers: &mut Registers, row: &Row, cfa: Cfa, wanted: RegisterSet) {
    for (register, rule) in &row.registers {
        if let (true, Rule::AtCfa(offset)) = (wanted.contains(*register), rule) {
            registers
                .set(*register, Whereabouts::Saved(Slot(cfa.0.wrapping_add(*offset as usize))));
        }
    }
}
