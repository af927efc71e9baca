//! Call frame information, read with gimli: from an address to its FDE, and on to its row.

mod bytes;
mod eh_frame;

pub use eh_frame::{EhFrame, Fde, FdeIndex, RowContext};

pub use crate::row::{CfaRule, Row, Rule};

/// CFI that does not parse or evaluate.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CfiError {
    /// gimli refused it.
    #[error("malformed call frame information: {0}")]
    Malformed(#[from] gimli::Error),
    /// An expression uses an operation that has no meaning in CFI, or yields no address.
    #[error("a DWARF expression in the call frame information yields no address")]
    BadExpression,
    /// An FDE covers address 0, or 4 GiB or more.
    #[error("the FDE at offset {0:#x} of the call frame information covers impossible addresses")]
    BadRange(usize),
    /// The row does not say where the return address is.
    #[error("the call frame information has no rule for the return address")]
    NoReturnAddress,
}
