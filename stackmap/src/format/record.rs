//! One record: a statepoint, a stackmap or a patchpoint. The format does not say which.

use rootle_unwind::Register;

use super::location::LOCATION_BYTES;
use super::{Locations, Statepoint, field};

const HEADER_BYTES: usize = 16;
const LIVE_OUT_BYTES: usize = 4;

/// The length of a record. `prefix(n)` gives its first `n` bytes, if there are that many.
#[inline]
pub(super) fn record_length<'a>(prefix: impl Fn(usize) -> Option<&'a [u8]>) -> Option<usize> {
    let live_outs = live_outs_start(prefix(HEADER_BYTES)?);
    let count = u16::from_le_bytes(field(prefix(live_outs)?, live_outs - 2));
    Some((live_outs + usize::from(count) * LIVE_OUT_BYTES).next_multiple_of(8))
}

#[inline]
fn locations_end(record: &[u8]) -> usize {
    HEADER_BYTES + usize::from(u16::from_le_bytes(field(record, 14))) * LOCATION_BYTES
}

/// After the locations come padding to 8 bytes, 2 more of padding, and the count of live-outs.
#[inline]
fn live_outs_start(record: &[u8]) -> usize {
    locations_end(record).next_multiple_of(8) + 4
}

/// A function's records.
#[derive(Clone, Debug)]
pub struct Records<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) constants: &'a [[u8; 8]],
    pub(super) count: usize,
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    #[inline]
    fn next(&mut self) -> Option<Record<'a>> {
        self.count = self.count.checked_sub(1)?;
        let length = record_length(|length| self.bytes.get(..length))?;
        Some(Record { bytes: self.bytes.split_off(..length)?, constants: self.constants })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count, Some(self.count))
    }
}

impl ExactSizeIterator for Records<'_> {}

/// What is known at one instruction.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    bytes: &'a [u8],
    constants: &'a [[u8; 8]],
}

/// A register that is live after a patchpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveOut {
    /// Which one.
    pub register: Register,
    /// In bytes.
    pub size: u8,
}

impl<'a> Record<'a> {
    /// The ID that the frontend chose. A statepoint's default is 0xABCDEF00.
    pub fn id(&self) -> u64 {
        u64::from_le_bytes(field(self.bytes, 0))
    }

    /// From the start of the function. For a statepoint this gives the return address.
    #[inline]
    pub fn offset(&self) -> u32 {
        u32::from_le_bytes(field(self.bytes, 8))
    }

    /// Every location, in order.
    #[inline]
    pub fn locations(&self) -> Locations<'a> {
        Locations {
            entries: self.bytes[HEADER_BYTES..locations_end(self.bytes)].as_chunks().0,
            constants: self.constants,
        }
    }

    /// The live registers, which only patchpoints list.
    pub fn live_outs(&self) -> impl ExactSizeIterator<Item = LiveOut> + use<'a> {
        let start = live_outs_start(self.bytes);
        let count = usize::from(u16::from_le_bytes(field(self.bytes, start - 2)));
        let entries = self.bytes[start..].as_chunks::<LIVE_OUT_BYTES>().0[..count].iter();
        entries.map(|entry| LiveOut {
            register: Register(u16::from_le_bytes(field(entry, 0))),
            size: entry[3],
        })
    }

    /// The record as a statepoint, if it has the shape of one. Where several records share an
    /// offset, only the first can be a statepoint.
    pub fn statepoint(&self) -> Option<Statepoint<'a>> {
        Statepoint::decode(self)
    }

    /// The whole record.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }
}
