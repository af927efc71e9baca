//! Reads the size of stack arguments from the code of a convention whose callee pops them.

use crate::architecture::{ArgumentReader, FunctionCode};

pub(super) const READER: ArgumentReader = ArgumentReader { call_target, popped, passed };

const VZEROUPPER: [u8; 3] = [0xC5, 0xF8, 0x77];

fn call_target(code: &[u8]) -> Option<isize> {
    let [0xE8, distance @ ..] = *code.last_chunk::<5>()? else { return None };
    Some(i32::from_le_bytes(distance) as isize)
}

/// Finds a `ret $n`. Instructions vary in length, so it looks only where an epilogue's last row begins.
fn popped(function: &FunctionCode<'_>) -> Option<i64> {
    function
        .rows
        .iter()
        .filter(|&&(start, _)| start != 0 && function.depth_at(start) == Some(8))
        .find_map(|&(start, _)| {
            let code = function.bytes.get(start..)?;
            // A function whose tail calls need more room frees that last.
            let code = stack_adjustment(code).map_or(code, |(_, length)| &code[length..]);
            let [0xC2, low, high, ..] = *code.strip_prefix(&VZEROUPPER).unwrap_or(code) else {
                return None;
            };
            Some(u16::from_le_bytes([low, high]).into())
        })
}

/// Either the CFI notes the callee's pop at once, or the next instruction takes the room back.
fn passed(function: &FunctionCode<'_>, offset: usize) -> Option<i64> {
    let depth_change =
        |later| function.depth_at(offset - 1)?.checked_sub(function.depth_at(later)?);
    if let Some(noted @ 1..) = depth_change(offset) {
        return Some(noted);
    }
    let (grown, length) = stack_adjustment(function.bytes.get(offset..)?)?;
    // The adjustment may have been merged with that of the epilogue.
    depth_change(offset + length)?.checked_add(grown).filter(|&bytes| bytes > 0)
}

/// By how many bytes the first instruction grows the stack, and its length.
fn stack_adjustment(code: &[u8]) -> Option<(i64, usize)> {
    let wide = |bytes: [u8; 4]| i64::from(i32::from_le_bytes(bytes));
    match *code {
        [0x50, ..] => Some((8, 1)), // push rax
        [0x48, 0x83, 0xEC, bytes, ..] => Some(((bytes as i8).into(), 4)), // sub rsp
        [0x48, 0x83, 0xC4, bytes, ..] => Some((-i64::from(bytes as i8), 4)), // add rsp
        [0x48, 0x81, 0xEC, a, b, c, d, ..] => Some((wide([a, b, c, d]), 7)),
        [0x48, 0x81, 0xC4, a, b, c, d, ..] => Some((-wide([a, b, c, d]), 7)),
        _ => None,
    }
}
