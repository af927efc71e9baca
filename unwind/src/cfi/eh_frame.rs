//! An `.eh_frame` section, in memory or from a file.

use std::ops::Range;

use gimli::{
    BaseAddresses, CieOrFde, EhFrameOffset, EndianSlice, LittleEndian, RegisterRule, UnwindSection,
};

use super::bytes::Bytes;
use super::{CfaRule, CfiError, Row, Rule};
use crate::{Architecture, Register};

type GimliRow = gimli::UnwindTableRow<usize>;

/// Working space for evaluating rows. Reuse one across many.
#[derive(Debug, Default)]
pub struct RowContext(gimli::UnwindContext<usize>);

/// The bytes of an `.eh_frame` section, and the address at which they are meant to lie.
#[derive(Clone, Debug)]
pub struct EhFrame<'a> {
    section: gimli::EhFrame<Bytes<'a>>,
    bases: BaseAddresses,
}

/// The FDEs of a section, sorted by address.
#[derive(Clone, Debug, Default)]
pub struct FdeIndex(Vec<(Range<u64>, usize)>);

/// The CFI of one function.
#[derive(Clone, Debug)]
pub struct Fde<'a> {
    eh_frame: EhFrame<'a>,
    entry: gimli::FrameDescriptionEntry<Bytes<'a>>,
}

impl<'a> EhFrame<'a> {
    /// A section whose first byte has this address.
    pub fn new(architecture: &Architecture, bytes: &'a [u8], address: u64) -> Self {
        let mut section = gimli::EhFrame::from(Bytes(EndianSlice::new(bytes, LittleEndian)));
        section.set_address_size(8);
        section.set_vendor(architecture.vendor);
        Self { section, bases: BaseAddresses::default().set_eh_frame(address) }
    }

    /// Reads every FDE's range.
    pub fn index(&self) -> Result<FdeIndex, CfiError> {
        let mut index = Vec::new();
        let mut entries = self.section.entries(&self.bases);
        while let Some(entry) = entries.next()? {
            if let CieOrFde::Fde(partial) = entry {
                let fde = partial.parse(gimli::EhFrame::cie_from_offset)?;
                if fde.initial_address() < fde.end_address() {
                    index.push((fde.initial_address()..fde.end_address(), fde.offset()));
                }
            }
        }
        index.sort_by_key(|(code, _)| code.start);
        Ok(FdeIndex(index))
    }

    /// The FDE that covers `address`, given this section's index.
    pub fn find(&self, index: &FdeIndex, address: u64) -> Result<Option<Fde<'a>>, CfiError> {
        let before = &index.0[..index.0.partition_point(|(code, _)| code.start <= address)];
        before
            .last()
            .filter(|(code, _)| code.contains(&address))
            .map(|&(_, offset)| self.fde_at(offset))
            .transpose()
    }

    /// The FDE at this offset in the section.
    pub fn fde_at(&self, offset: usize) -> Result<Fde<'a>, CfiError> {
        let entry = self.section.fde_from_offset(
            &self.bases,
            EhFrameOffset(offset),
            gimli::EhFrame::cie_from_offset,
        )?;
        Ok(Fde { eh_frame: self.clone(), entry })
    }
}

impl FdeIndex {
    /// The code of each FDE and its offset in the section, lowest address first.
    pub fn entries(&self) -> &[(Range<u64>, usize)] {
        &self.0
    }
}

impl Fde<'_> {
    /// The code that it covers.
    pub fn code(&self) -> Range<u64> {
        self.entry.initial_address()..self.entry.end_address()
    }

    /// The row at `address`. For a frame that made a call, pass the return address minus one.
    pub fn row(&self, address: u64, context: &mut RowContext) -> Result<Row, CfiError> {
        let EhFrame { section, bases } = &self.eh_frame;
        self.own(self.entry.unwind_info_for_address(section, bases, &mut context.0, address)?)
    }

    /// Every row with the code that it covers, lowest address first.
    pub fn rows(&self, context: &mut RowContext) -> Result<Vec<(Range<u64>, Row)>, CfiError> {
        let mut table =
            self.entry.rows(&self.eh_frame.section, &self.eh_frame.bases, &mut context.0)?;
        let mut rows = Vec::new();
        while let Some(row) = table.next_row()? {
            if row.start_address() < row.end_address() {
                rows.push((row.start_address()..row.end_address(), self.own(row)?));
            }
        }
        Ok(rows)
    }

    fn own(&self, row: &GimliRow) -> Result<Row, CfiError> {
        let cfa = match *row.cfa() {
            gimli::CfaRule::RegisterAndOffset { register, offset } => {
                CfaRule::Offset { register: Register(register.0), offset }
            }
            gimli::CfaRule::Expression(expression) => {
                CfaRule::Expression(self.own_expression(expression)?)
            }
        };
        let link = Register(self.entry.cie().return_address_register().0);
        let mut return_address = Rule::InRegister(link);
        let mut registers = Vec::with_capacity(row.registers().count());
        for (register, rule) in row.registers() {
            let rule = match *rule {
                // A constant is AArch64's signing state, which stripping every address makes moot.
                RegisterRule::SameValue | RegisterRule::Constant(_) => continue,
                RegisterRule::Undefined | RegisterRule::Architectural => Rule::Undefined,
                RegisterRule::Offset(offset) => Rule::AtCfa(offset),
                RegisterRule::ValOffset(offset) => Rule::IsCfa(offset),
                RegisterRule::Register(other) => Rule::InRegister(Register(other.0)),
                RegisterRule::Expression(expression) => {
                    Rule::AtExpression(self.own_expression(expression)?)
                }
                RegisterRule::ValExpression(expression) => {
                    Rule::IsExpression(self.own_expression(expression)?)
                }
            };
            if register.0 == link.0 {
                return_address = rule;
            } else {
                registers.push((Register(register.0), rule));
            }
        }
        Ok(Row::new(cfa, return_address, registers, self.entry.is_signal_trampoline()))
    }

    fn own_expression(
        &self,
        expression: gimli::UnwindExpression<usize>,
    ) -> Result<Box<[u8]>, CfiError> {
        Ok(expression.get(&self.eh_frame.section)?.0.0.slice().into())
    }
}
