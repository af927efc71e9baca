//! The frame that Linux builds to deliver a signal (`asm/sigcontext.h`).
//!
//! The kernel's trampoline has no CFI, on purpose: unwinders are to recognise its code.

use crate::cfi::{CfaRule, Row, Rule};
use crate::{Register, StackAddress, Words};

/// `mov x8, #__NR_rt_sigreturn; svc #0`
pub(super) const TRAMPOLINE: [u8; 8] = [0x68, 0x11, 0x80, 0xD2, 0x01, 0x00, 0x00, 0xD4];

/// Offsets from the stack pointer: a `siginfo_t`, then a `ucontext_t` with x0 to x30, sp and pc.
const GENERAL: i64 = 128 + 184;
const PC: i64 = GENERAL + 32 * 8;
const EXTENSIONS: i64 = 128 + 464;
/// The first extension is always the vector registers, after 16 bytes of header and status.
const VECTORS: i64 = EXTENSIONS + 16;
const END: usize = EXTENSIONS as usize + 4096;

pub(super) fn row() -> Row {
    let general =
        (0..32).map(|number| (Register(number), Rule::AtCfa(GENERAL + 8 * i64::from(number))));
    let vectors = (8..16)
        .map(|number| (Register(64 + number), Rule::AtCfa(VECTORS + 16 * i64::from(number))));
    let cfa = CfaRule::Offset { register: Register(31), offset: 0 };
    Row::new(cfa, Rule::AtCfa(PC), general.chain(vectors).collect(), true)
}

pub(super) fn context(sp: StackAddress, _: &dyn Fn(usize) -> Option<usize>) -> Option<Words> {
    Some(Words::between(sp.0, sp.0.checked_add(END)?))
}
