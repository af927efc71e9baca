//! The reader that gimli gets: a plain slice, but for AArch64's augmentations.
//!
//! A CIE's augmentation may end in `B` (return addresses are signed with the B key) or `G` (the
//! frame is tagged). Neither has data or changes a rule, but gimli refuses a letter that it does
//! not know. The augmentation is the only string in `.eh_frame`, so it is cut as it is read.

use std::borrow::Cow;

use gimli::{EndianSlice, LittleEndian, Reader, ReaderOffsetId, Result};

#[derive(Clone, Copy, Debug)]
pub(super) struct Bytes<'a>(pub EndianSlice<'a, LittleEndian>);

impl Reader for Bytes<'_> {
    type Endian = LittleEndian;
    type Offset = usize;

    fn read_null_terminated_slice(&mut self) -> Result<Self> {
        let mut letters = self.0.read_null_terminated_slice()?.slice();
        while let [known @ .., b'B' | b'G'] = letters {
            letters = known;
        }
        Ok(Self(EndianSlice::new(letters, LittleEndian)))
    }

    fn endian(&self) -> LittleEndian {
        LittleEndian
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn empty(&mut self) {
        self.0.empty();
    }

    fn truncate(&mut self, length: usize) -> Result<()> {
        self.0.truncate(length)
    }

    fn offset_from(&self, base: &Self) -> usize {
        self.0.offset_from(base.0)
    }

    fn offset_id(&self) -> ReaderOffsetId {
        self.0.offset_id()
    }

    fn lookup_offset_id(&self, id: ReaderOffsetId) -> Option<usize> {
        self.0.lookup_offset_id(id)
    }

    fn find(&self, byte: u8) -> Result<usize> {
        Reader::find(&self.0, byte)
    }

    fn skip(&mut self, length: usize) -> Result<()> {
        self.0.skip(length)
    }

    fn split(&mut self, length: usize) -> Result<Self> {
        self.0.split(length).map(Self)
    }

    fn to_slice(&self) -> Result<Cow<'_, [u8]>> {
        self.0.to_slice()
    }

    fn to_string(&self) -> Result<Cow<'_, str>> {
        Reader::to_string(&self.0)
    }

    fn to_string_lossy(&self) -> Result<Cow<'_, str>> {
        Reader::to_string_lossy(&self.0)
    }

    fn read_slice(&mut self, buffer: &mut [u8]) -> Result<()> {
        self.0.read_slice(buffer)
    }
}
