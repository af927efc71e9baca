//! The CFI rows of a file on disk, by address.

use std::ops::Range;

use rootle_stackmap::unwind::Architecture;
use rootle_stackmap::unwind::cfi::{CfiError, EhFrame, FdeIndex, Row, RowContext};
use rootle_stackmap::unwind::elf::Section;

/// Evaluates each FDE once for a run of addresses in it.
pub struct Rows<'a> {
    sections: Vec<(EhFrame<'a>, FdeIndex)>,
    context: RowContext,
    current: Vec<(Range<u64>, Row)>,
}

impl<'a> Rows<'a> {
    pub fn new(
        architecture: &'static Architecture,
        eh_frames: &'a [Section],
    ) -> Result<Self, CfiError> {
        let mut sections = Vec::new();
        for section in eh_frames {
            let eh_frame = EhFrame::new(architecture, &section.bytes, section.address);
            let index = eh_frame.index()?;
            sections.push((eh_frame, index));
        }
        Ok(Self { sections, context: RowContext::default(), current: Vec::new() })
    }

    /// The row at `address`, if an FDE covers it.
    pub fn at(&mut self, address: u64) -> Result<Option<&Row>, CfiError> {
        if self.position(address).is_none() {
            for (eh_frame, index) in &self.sections {
                if let Some(fde) = eh_frame.find(index, address)? {
                    self.current = fde.rows(&mut self.context)?;
                }
            }
        }
        Ok(self.position(address).map(|index| &self.current[index].1))
    }

    /// Whether an FDE covers `address`.
    pub fn cover(&self, address: u64) -> bool {
        let covers =
            |(eh_frame, index): &(EhFrame, _)| matches!(eh_frame.find(index, address), Ok(Some(_)));
        self.sections.iter().any(covers)
    }

    fn position(&self, address: u64) -> Option<usize> {
        let index = self.current.partition_point(|(code, _)| code.end <= address);
        self.current.get(index)?.0.contains(&address).then_some(index)
    }
}
