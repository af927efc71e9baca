//! What an architecture is given, and must tell, about the stack arguments of tail calls.

use super::Architecture;
use crate::row::{CfaRule, Row};

/// How an architecture's code gives away the size of stack arguments.
#[derive(Debug)]
pub(crate) struct ArgumentReader {
    /// If this code ends with a direct call, the distance from its end to the callee.
    pub call_target: fn(code: &[u8]) -> Option<isize>,
    /// The bytes that a function pops, if it ever returns.
    pub popped: fn(function: &FunctionCode<'_>) -> Option<i64>,
    /// The bytes passed by the call that returns to this offset.
    pub passed: fn(function: &FunctionCode<'_>, offset: usize) -> Option<i64>,
}

/// A function's instructions and rows.
pub(crate) struct FunctionCode<'a> {
    pub bytes: &'a [u8],
    /// Each with the offset at which it begins.
    pub rows: Vec<(usize, Row)>,
    pub architecture: &'static Architecture,
}

impl FunctionCode<'_> {
    pub fn row_at(&self, offset: usize) -> Option<&Row> {
        self.rows[..self.rows.partition_point(|&(start, _)| start <= offset)]
            .last()
            .map(|(_, row)| row)
    }

    /// How far the CFA lies above the stack pointer at an offset, if the row says.
    pub fn depth_at(&self, offset: usize) -> Option<i64> {
        match self.row_at(offset)?.cfa {
            CfaRule::Offset { register, offset } if register == self.architecture.stack_pointer => {
                Some(offset)
            }
            _ => None,
        }
    }
}
