//! Where one value is.

use rootle_unwind::Register;

use super::{RecordError, field};

pub(super) const LOCATION_BYTES: usize = 12;

/// Where a value is. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant's comment explains its fields")]
pub enum Location {
    /// It is in `register`.
    Register { register: Register, size: u16 },
    /// It is the address `register + offset`: an alloca.
    Direct { register: Register, offset: i32 },
    /// It is stored at `register + offset`.
    Indirect { register: Register, offset: i32, size: u16 },
    /// It is this constant. `undef` is 0xFEFEFEFE.
    Constant(i64),
}

/// Consecutive locations of a record.
#[derive(Clone, Debug)]
pub struct Locations<'a> {
    pub(super) entries: &'a [[u8; LOCATION_BYTES]],
    pub(super) constants: &'a [[u8; 8]],
}

impl Locations<'_> {
    /// The location at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Result<Location, RecordError>> {
        let entry = self.entries.get(index)?;
        let size = u16::from_le_bytes(field(entry, 2));
        let register = Register(u16::from_le_bytes(field(entry, 4)));
        let offset = i32::from_le_bytes(field(entry, 8));
        Some(match entry[0] {
            1 => Ok(Location::Register { register, size }),
            2 => Ok(Location::Direct { register, offset }),
            3 => Ok(Location::Indirect { register, offset, size }),
            4 => Ok(Location::Constant(offset.into())),
            5 => {
                let constant = self
                    .constants
                    .get(offset as u32 as usize)
                    .ok_or(RecordError::ConstantIndex(offset as u32));
                constant.map(|&bytes| Location::Constant(i64::from_le_bytes(bytes)))
            }
            kind => Err(RecordError::LocationKind(kind)),
        })
    }

    pub(super) fn constant(&self, index: usize) -> Option<u64> {
        match self.get(index)? {
            Ok(Location::Constant(value)) => Some(value as u64),
            _ => None,
        }
    }

    pub(super) fn split_at(&self, index: usize) -> Option<(Self, Self)> {
        let (head, tail) = self.entries.split_at_checked(index)?;
        Some((Self { entries: head, ..*self }, Self { entries: tail, ..*self }))
    }
}

impl Iterator for Locations<'_> {
    type Item = Result<Location, RecordError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let location = self.get(0)?;
        self.entries = &self.entries[1..];
        Some(location)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.entries.len(), Some(self.entries.len()))
    }
}

impl ExactSizeIterator for Locations<'_> {}
