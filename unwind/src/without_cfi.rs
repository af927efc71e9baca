//! Rows for the few frames to which the toolchain gives no CFI, whatever flags a program is built with.

use gimli::constants::*;

use crate::cfi::{CfaRule, Row, Rule};
use crate::modules::Module;
use crate::native::host;
use crate::{CodeAddress, NATIVE, Slot};

/// Bounds on the code of rustc's `main`, and on that of the loader's entry point.
const MAIN_BYTES: usize = 64;
const LOADER_ENTRY_BYTES: usize = 256;
/// A frame further than this from the end of the first thread's stack is not on it.
const MAX_FRAME_BYTES: u16 = u16::MAX;

/// The row for an address of `module` that has no FDE, if it is in one of those frames.
pub(crate) fn row(module: &Module, address: CodeAddress) -> Option<Row> {
    let CodeAddress::Return(return_address) = address else { return None };
    let is_in = |start: usize, bytes| start != 0 && return_address.0.wrapping_sub(start) < bytes;
    // Under `panic = "abort"`, rustc's `main` has none. The loader's entry runs libraries' constructors.
    // A `main` that has CFI may be shorter than the bound, and another function follow it.
    let main = host::weak_symbol!("main");
    let is_in_main = is_in(main, MAIN_BYTES) && module.fde(main).is_err();
    if is_in_main || is_in(loader_entry(), LOADER_ENTRY_BYTES) {
        rest_of_first_stack()
    } else {
        (NATIVE.finalizer_row)(module.code_before(return_address)?)
    }
}

/// 0 in a static program.
fn loader_entry() -> usize {
    // SAFETY: the kernel gives 0, or the address of the loader's ELF header.
    unsafe {
        let base = libc::getauxval(libc::AT_BASE) as usize;
        let header = std::ptr::with_exposed_provenance::<libc::Elf64_Ehdr>(base).as_ref();
        header.map_or(0, |header| base + header.e_entry as usize)
    }
}

/// Only the C library's start-up lies beyond such a frame, so it need not be stepped: it is the
/// last one, and reaches to the end of the stack.
fn rest_of_first_stack() -> Option<Row> {
    let variable = Some(host::weak_symbol!("__libc_stack_end")).filter(|&address| address != 0)?;
    // SAFETY: glibc sets the variable, to the address of `argc`, before any code of ours runs.
    let end = unsafe { Slot(variable).read() } + size_of::<usize>();
    // end * (end - sp < MAX_FRAME_BYTES): on another stack this is 0, which the walk refuses.
    let cfa = [
        &[DW_OP_const8u.0][..],
        &end.to_le_bytes(),
        &[DW_OP_dup.0, DW_OP_bregx.0, NATIVE.stack_pointer.0 as u8, 0, DW_OP_minus.0],
        &[DW_OP_const2u.0],
        &MAX_FRAME_BYTES.to_le_bytes(),
        &[DW_OP_lt.0, DW_OP_mul.0],
    ];
    let no_caller = Rule::IsExpression([DW_OP_lit0.0].into());
    Some(Row::new(CfaRule::Expression(cfa.concat().into()), no_caller, Vec::new(), false))
}
