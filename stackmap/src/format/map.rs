//! One object's stack map: a header, then tables of functions, constants and records.

use super::record::record_length;
use super::{FormatError, Records, field};

const VERSION: u8 = 3;
const HEADER_BYTES: usize = 16;
const FUNCTION_BYTES: usize = 24;
const CONSTANT_BYTES: usize = 8;

/// The maps in a section. Iteration ends after an error.
pub fn maps(section: &[u8]) -> impl Iterator<Item = Result<StackMap<'_>, FormatError>> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        // A linker may pad between objects, and no map begins with a zero byte.
        offset +=
            section[offset..].chunks(8).position(|word| word.iter().any(|&byte| byte != 0))? * 8;
        let map = StackMap::parse_with(offset, |length| section[offset..].get(..length));
        offset = map.as_ref().map_or(section.len(), |map| offset + map.bytes.len());
        Some(map)
    })
}

/// One object's stack map, all of whose lengths have been checked.
#[derive(Clone, Copy, Debug)]
pub struct StackMap<'a> {
    offset: usize,
    bytes: &'a [u8],
}

/// One function's entry.
#[derive(Clone, Debug)]
pub struct Function<'a> {
    /// Its first instruction.
    pub address: u64,
    /// The size of its frame, if that is constant. It leaves out pushed arguments, so it must not
    /// be used to step the frame.
    pub stack_size: Option<u64>,
    /// Its records, in the order of their instructions.
    pub records: Records<'a>,
}

impl<'a> StackMap<'a> {
    /// Measures a map. `prefix(n)` gives its first `n` bytes, if there are that many.
    pub(crate) fn parse_with(
        offset: usize,
        prefix: impl Fn(usize) -> Option<&'a [u8]>,
    ) -> Result<Self, FormatError> {
        let truncated = FormatError::Truncated(offset);
        let header = Self { offset, bytes: prefix(HEADER_BYTES).ok_or(truncated.clone())? };
        if header.bytes[0] != VERSION {
            return Err(FormatError::Version { offset, version: header.bytes[0] });
        }
        let mut length = header.records_start();
        let tables = Self { offset, bytes: prefix(length).ok_or(truncated.clone())? };
        let claimed = (0..tables.function_count())
            .try_fold(0u64, |sum, index| sum.checked_add(tables.function_field(index, 2)));
        if claimed != Some(tables.record_count() as u64) {
            return Err(FormatError::RecordCount(offset));
        }
        for _ in 0..tables.record_count() {
            length += record_length(|bytes| Some(&prefix(length + bytes)?[length..]))
                .ok_or(truncated.clone())?;
        }
        Ok(Self { offset, bytes: prefix(length).ok_or(truncated)? })
    }

    /// Where the map begins in its section.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The whole map.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// How many functions it has.
    pub fn function_count(&self) -> usize {
        u32::from_le_bytes(field(self.bytes, 4)) as usize
    }

    /// How many records it has.
    pub fn record_count(&self) -> usize {
        u32::from_le_bytes(field(self.bytes, 12)) as usize
    }

    /// The constants too large for a location.
    pub fn constants(&self) -> impl ExactSizeIterator<Item = u64> + use<'a> {
        self.constant_table().iter().copied().map(u64::from_le_bytes)
    }

    /// Its functions, in the order of the table.
    pub fn functions(&self) -> impl Iterator<Item = Function<'a>> + use<'a> {
        let map = *self;
        let mut position = map.records_start();
        (0..map.function_count()).map(move |index| {
            let function = map.function_at(index, position);
            position += function.records.clone().map(|record| record.bytes().len()).sum::<usize>();
            function
        })
    }

    /// The function with this index, whose records begin at `position` in the map.
    pub(crate) fn function_at(&self, index: usize, position: usize) -> Function<'a> {
        Function {
            address: self.function_field(index, 0),
            stack_size: Some(self.function_field(index, 1)).filter(|&size| size != u64::MAX),
            records: self.records_at(position, self.function_field(index, 2) as usize),
        }
    }

    pub(crate) fn records_at(&self, position: usize, count: usize) -> Records<'a> {
        Records { bytes: &self.bytes[position..], constants: self.constant_table(), count }
    }

    /// The position in this map of the next of these records.
    pub(crate) fn position_of(&self, records: &Records<'_>) -> usize {
        self.bytes.len() - records.bytes.len()
    }

    fn function_field(&self, index: usize, word: usize) -> u64 {
        u64::from_le_bytes(field(self.bytes, HEADER_BYTES + index * FUNCTION_BYTES + word * 8))
    }

    fn constants_start(&self) -> usize {
        HEADER_BYTES + self.function_count() * FUNCTION_BYTES
    }

    fn records_start(&self) -> usize {
        self.constants_start() + u32::from_le_bytes(field(self.bytes, 8)) as usize * CONSTANT_BYTES
    }

    fn constant_table(&self) -> &'a [[u8; CONSTANT_BYTES]] {
        self.bytes[self.constants_start()..self.records_start()].as_chunks().0
    }
}
