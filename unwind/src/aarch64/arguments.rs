//! Reads the size of stack arguments from the code of a convention whose callee pops them.

use crate::architecture::{ArgumentReader, FunctionCode};
use crate::cfi::{Row, Rule};

pub(super) const READER: ArgumentReader = ArgumentReader { call_target, popped, passed };

const RET: u32 = 0xD65F_03C0;
const SP: u32 = 31;

fn instruction(function: &FunctionCode<'_>, offset: usize) -> Option<u32> {
    function.bytes.get(offset..)?.first_chunk().copied().map(u32::from_le_bytes)
}

fn call_target(code: &[u8]) -> Option<isize> {
    let bl = Some(u32::from_le_bytes(*code.last_chunk()?))
        .filter(|instruction| instruction >> 26 == 0b10_0101)?;
    Some(((bl << 6) as i32 >> 4) as isize - 4)
}

/// At a `ret`, the CFA lies below the stack pointer by what was popped. Only asynchronous unwind
/// tables describe epilogues; they show it by having the return address back in x30.
fn popped(function: &FunctionCode<'_>) -> Option<i64> {
    // Without them, an early return before the prologue would pass for one that pops nothing.
    let is_saved = |(_, row): &(usize, Row)| matches!(row.return_address, Rule::AtCfa(_));
    function.rows.iter().skip_while(|row| !is_saved(row)).find(|row| !is_saved(row))?;
    (0..function.bytes.len())
        .step_by(4)
        .filter(|&offset| instruction(function, offset) == Some(RET))
        .find_map(|offset| {
            let is_epilogue =
                matches!(function.row_at(offset)?.return_address, Rule::InRegister(_));
            function.depth_at(offset).filter(|_| is_epilogue)?.checked_neg()
        })
}

/// The instruction after the call takes the room back, if there were stack arguments at all.
fn passed(function: &FunctionCode<'_>, offset: usize) -> Option<i64> {
    function.depth_at(offset - 1)?;
    let next = instruction(function, offset)?;
    let (base, destination) = (next >> 5 & 31, next & 31);
    let is_sub_immediate = next & 0xFFC0_0000 == 0xD100_0000;
    let is_add_or_sub = next & 0xBF00_0000 == 0x9100_0000;
    let is_pre_indexed = next & 0x3B20_0C00 == 0x3800_0C00 || next & 0x3B80_0000 == 0x2980_0000;
    match base {
        SP if is_sub_immediate && destination == SP => Some((next >> 10 & 0xFFF).into()),
        // The adjustment may have been merged into something else.
        SP if is_pre_indexed || is_add_or_sub && destination == SP => None,
        _ => Some(0),
    }
}
