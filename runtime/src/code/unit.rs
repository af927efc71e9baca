//! What an object from `rootle cc` says about itself.

use rootle_contract::run::{self, RunSpec, Shape};
use rootle_contract::unit::{
    BARRIERS_SERVE_MARKING, HAS_BARRIERS, NOTES_ENDS, NUMBERS_HAVE_BARRIERS, UnitSpec,
};

use super::shadow::Chain;

/// Where a global variable is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// At this address.
    Fixed(usize),
    /// At this distance from each thread's block.
    ThreadLocal(usize),
}

impl Place {
    /// Its address for the thread whose block is at `thread`.
    pub fn address(self, thread: usize) -> usize {
        match self {
            Self::Fixed(address) => address,
            Self::ThreadLocal(distance) => thread.wrapping_add(distance),
        }
    }
}

/// Evenly spaced words of a global variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    pub(crate) first: Place,
    pub(crate) count: usize,
    pub(crate) stride: usize,
    pub(crate) is_ambiguous: bool,
}

impl Run {
    /// `place` says where the word at an address is.
    pub(crate) fn decode(spec: &RunSpec, place: impl FnOnce(usize) -> Place) -> Self {
        let shape = Shape::decode(spec.shape);
        Self {
            first: place(spec.address.expose_provenance() + shape.offset as usize),
            count: if shape.stride == 0 { spec.count.min(1) } else { spec.count },
            stride: shape.stride as usize,
            is_ambiguous: shape.has(run::AMBIGUOUS),
        }
    }
}

/// One compiled object.
pub struct Unit {
    pub(crate) has_barriers: bool,
    pub(crate) numbers_have_barriers: bool,
    pub(crate) notes_ends: bool,
    pub(crate) serves_marking: bool,
    /// Zero if it has none.
    pub(crate) stack_map: usize,
    /// All the maps of its module. Empty if the linker defined no bounds.
    pub(crate) section: std::ops::Range<usize>,
    pub(crate) runs: Vec<Run>,
    pub(crate) chains: Vec<Chain>,
}

impl Unit {
    /// The runs give thread-local addresses for the thread whose block is at `thread`.
    pub(crate) fn new(spec: &UnitSpec, runs: &[RunSpec], thread: usize) -> Self {
        let mut unit = Self {
            has_barriers: spec.flags & HAS_BARRIERS != 0,
            numbers_have_barriers: spec.flags & NUMBERS_HAVE_BARRIERS != 0,
            serves_marking: spec.flags & BARRIERS_SERVE_MARKING != 0,
            notes_ends: spec.flags & NOTES_ENDS != 0,
            stack_map: spec.stack_map.expose_provenance(),
            section: spec.section_start.expose_provenance()..spec.section_end.addr(),
            runs: Vec::new(),
            chains: Vec::new(),
        };
        for spec in runs {
            let shape = Shape::decode(spec.shape);
            let run = Run::decode(spec, |address| match shape.has(run::THREAD_LOCAL) {
                true => Place::ThreadLocal(address.wrapping_sub(thread)),
                false => Place::Fixed(address),
            });
            if shape.has(run::SHADOW_CHAIN) {
                unit.chains.push(Chain(run.first));
            } else {
                unit.runs.push(run);
            }
        }
        unit
    }

    /// The start of what it registers with the walker, if anything.
    pub(crate) fn maps_start(&self) -> Option<usize> {
        if self.section.is_empty() {
            Some(self.stack_map).filter(|&map| map != 0)
        } else {
            Some(self.section.start)
        }
    }
}
