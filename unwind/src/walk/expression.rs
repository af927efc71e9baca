//! Evaluates the DWARF expressions of signal frames, realigned stacks, SVE frames and PLT entries.

use gimli::{
    Encoding, EndianSlice, EvaluationResult, Expression, Format, LittleEndian, Location, Piece,
    Value,
};

use crate::cfi::CfiError;
use crate::{Cfa, FrameDetail, Register, Slot, StepError};

/// Expressions can loop. The longest real ones, in PLTs and hand-written assembly, have about ten operations.
const MAX_OPERATIONS: u32 = 1000;
const ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 4 };

/// A register's rule starts with the CFA on the stack; the rule for the CFA starts with nothing.
#[cold]
pub(crate) fn evaluate(
    bytes: &[u8],
    cfa: Option<Cfa>,
    frame: &FrameDetail<'_>,
) -> Result<usize, StepError> {
    let mut evaluation = Expression(EndianSlice::new(bytes, LittleEndian)).evaluation(ENCODING);
    evaluation.set_max_iterations(MAX_OPERATIONS);
    if let Some(cfa) = cfa {
        evaluation.set_initial_value(cfa.0 as u64);
    }
    let mut state = evaluation.evaluate();
    loop {
        state = match state.map_err(CfiError::from)? {
            EvaluationResult::Complete => break,
            EvaluationResult::RequiresRegister { register, .. } => {
                // One rule covers a whole PLT, and tells its instructions apart by their addresses.
                let value = match Register(register.0) {
                    register if register == frame.architecture.program_counter => {
                        frame.address.get()
                    }
                    register => (frame.architecture.constant)(register)
                        .map_or_else(|| frame.value(register), Ok)?,
                };
                evaluation.resume_with_register(Value::Generic(value as u64))
            }
            EvaluationResult::RequiresMemory {
                address, size: size @ 1..=8, space: None, ..
            } => {
                let word = frame.read(Slot(address as usize))? as u64;
                evaluation.resume_with_memory(Value::Generic(word & u64::MAX >> (64 - 8 * size)))
            }
            _ => return Err(CfiError::BadExpression.into()),
        };
    }
    match evaluation.as_result() {
        [Piece { location: Location::Address { address }, .. }] => Ok(*address as usize),
        _ => Err(CfiError::BadExpression.into()),
    }
}
