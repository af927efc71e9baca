//! The meaning of a statepoint's locations.

pub use rootle_contract::run::TRAILER_MAGIC;
use rootle_contract::run::{self, Shape, VALUES_PER_RUN};

use super::{Location, Locations, Record, RecordError};

const MAX_CALLING_CONVENTION: u64 = 1023;
const KNOWN_FLAGS: u64 = 3;

/// A record with the shape of a statepoint: three constants, deopt values, pairs, then allocas.
#[derive(Clone, Debug)]
pub struct Statepoint<'a> {
    /// The ID that the frontend chose.
    pub id: u64,
    /// LLVM's number for the call's convention.
    pub calling_convention: u16,
    /// 1: a GC transition. 2: deopt values are live-in only.
    pub flags: u8,
    deopt: Locations<'a>,
    pairs: Locations<'a>,
    allocas: Locations<'a>,
}

/// Root words in memory that `rootle cc` listed after the frontend's deopt values: `count` of
/// them, at `address + shape.offset + i * shape.stride`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RootRun {
    /// Where the address is; normally an alloca.
    pub address: Location,
    /// Where the count is; normally a constant.
    pub count: Location,
    /// The rest.
    pub shape: RunShape,
}

/// How the words of a run lie, and what they hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RunShape {
    /// Bytes from the run's address to its first word.
    pub offset: u32,
    /// Bytes from one word to the next.
    pub stride: u32,
    /// The words may or may not be references.
    pub is_ambiguous: bool,
    /// The run stands for the whole frame, as ambiguous words.
    pub is_whole_frame: bool,
    /// The run has no words. Its address is that of the frame's
    /// [watermark](crate::RootVisitor::watermark).
    pub is_watermark: bool,
    /// No code can write the words until the call has returned.
    pub is_private: bool,
}

impl<'a> Statepoint<'a> {
    pub(super) fn decode(record: &Record<'a>) -> Option<Self> {
        let (header, rest) = record.locations().split_at(3)?;
        let (calling_convention, flags) = (header.constant(0)?, header.constant(1)?);
        if calling_convention > MAX_CALLING_CONVENTION
            || flags > KNOWN_FLAGS
            || record.live_outs().len() != 0
        {
            return None;
        }
        let (deopt, rest) = rest.split_at(header.constant(2)? as usize)?;
        // No count parts the pairs from the allocas. A pair of allocas at the end is taken for two
        // allocas, which comes to the same: LLVM lists a relocated alloca among them as well.
        let is_alloca =
            |index: &usize| matches!(rest.get(*index), Some(Ok(Location::Direct { .. })));
        let paired = rest.len() - (0..rest.len()).rev().take_while(is_alloca).count();
        let (pairs, allocas) = rest.split_at(paired.next_multiple_of(2))?;
        Some(Self {
            id: record.id(),
            calling_convention: calling_convention as u16,
            flags: flags as u8,
            deopt,
            pairs,
            allocas,
        })
    }

    /// The frontend's deopt values. They are not roots.
    pub fn deopt(&self) -> Locations<'a> {
        self.split_trailer().ok().flatten().map_or_else(|| self.deopt.clone(), |(own, _)| own)
    }

    /// The (base, derived) pairs as LLVM wrote them: they may repeat, and be constants or vectors.
    pub fn pairs(
        &self,
    ) -> impl Iterator<Item = Result<(Location, Location), RecordError>> + use<'a> {
        let mut locations = self.pairs.clone();
        std::iter::from_fn(move || {
            let (base, derived) = (locations.next()?, locations.next()?);
            Some(base.and_then(|base| Ok((base, derived?))))
        })
    }

    /// Allocas whose first word holds a reference.
    pub fn allocas(&self) -> Locations<'a> {
        self.allocas.clone()
    }

    /// The root runs, if `rootle cc` listed any.
    pub fn runs(&self) -> Result<Vec<RootRun>, RecordError> {
        let Some((_, runs)) = self.split_trailer()? else {
            return Ok(Vec::new());
        };
        let run = |first: usize| {
            let location = |index| runs.get(index).unwrap_or(Err(RecordError::Trailer));
            let shape = Shape::decode(runs.constant(first + 2).ok_or(RecordError::Trailer)?);
            let shape = RunShape {
                offset: shape.offset as u32,
                stride: shape.stride as u32,
                is_ambiguous: shape.has(run::AMBIGUOUS),
                is_whole_frame: shape.has(run::WHOLE_FRAME),
                is_watermark: shape.has(run::WATERMARK),
                is_private: shape.has(run::PRIVATE),
            };
            Ok(RootRun { address: location(first)?, count: location(first + 1)?, shape })
        };
        (0..runs.len()).step_by(VALUES_PER_RUN).map(run).collect()
    }

    /// False only if `rootle cc` has said that the call passes all in registers.
    pub fn may_have_stack_arguments(&self) -> bool {
        let shape = self.split_trailer().ok().flatten().and_then(|(_, runs)| runs.constant(2));
        !shape.is_some_and(|shape| Shape::decode(shape).has(run::NO_STACK_ARGUMENTS))
    }

    /// The trailer is (address, count, shape) for each run, the number of runs, and the magic number.
    fn split_trailer(&self) -> Result<Option<(Locations<'a>, Locations<'a>)>, RecordError> {
        let length = self.deopt.len();
        if length == 0 || self.deopt.constant(length - 1) != Some(TRAILER_MAGIC) {
            return Ok(None);
        }
        let split = || {
            let end = length.checked_sub(2)?;
            let start =
                end.checked_sub((self.deopt.constant(end)? as usize).checked_mul(VALUES_PER_RUN)?)?;
            self.deopt.split_at(end)?.0.split_at(start)
        };
        split().map(Some).ok_or(RecordError::Trailer)
    }
}
