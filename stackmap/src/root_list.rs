//! A statepoint's roots, made plain: one word each, no repeats, and in an order safe to rewrite.

use rootle_unwind::cfi::CfaRule;
use rootle_unwind::{CallSite, Register};

use crate::format::{Location, RecordError, RootRun, RunShape, Statepoint};

const WORD: i64 = 8;
/// The widest vector register of either architecture, SVE's. It bounds a list by its record's size.
const MAX_ROOT_BYTES: u16 = 256;

/// What an address in a frame is measured from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Anchor {
    Cfa,
    StackPointer,
    /// The register's value.
    Register(Register),
    /// The address at which a later frame saved the register.
    SaveSlot(Register),
}

/// An address in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub anchor: Anchor,
    pub offset: i64,
}

/// A value that a location gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Constant(i64),
    AddressOf(Place),
    StoredAt(Place),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Run {
    pub address: Operand,
    pub count: Operand,
    pub shape: RunShape,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct RootList {
    /// Each is (derived, base). No base is itself derived, and every base is in `bases`.
    pub derived: Vec<(Place, Place)>,
    /// Sorted.
    pub bases: Vec<Place>,
    pub runs: Vec<Run>,
    pub is_whole_frame_ambiguous: bool,
    /// Whether any of the `bases` is a variable, whose address other code may know.
    pub are_bases_exposed: bool,
    pub watermark: Option<Place>,
    /// No argument of the call lies at or above any of these.
    pub above_arguments: Vec<Place>,
}

impl Place {
    /// `register + offset`, from the CFA if the frame's row allows.
    pub fn new(site: &CallSite<'_>, register: Register, offset: i64) -> Self {
        match site.row.cfa {
            CfaRule::Offset { register: base, offset: cfa } if base == register => {
                Self { anchor: Anchor::Cfa, offset: offset.wrapping_sub(cfa) }
            }
            _ if register == site.architecture.stack_pointer => {
                Self { anchor: Anchor::StackPointer, offset }
            }
            _ => Self { anchor: Anchor::Register(register), offset },
        }
    }

    fn word(self, index: i64) -> Self {
        Self { offset: self.offset.wrapping_add(index * WORD), ..self }
    }
}

impl Operand {
    fn new(site: &CallSite<'_>, location: Location) -> Self {
        match location {
            Location::Constant(value) => Self::Constant(value),
            Location::Direct { register, offset } => {
                Self::AddressOf(Place::new(site, register, offset.into()))
            }
            Location::Indirect { register, offset, .. } => {
                Self::StoredAt(Place::new(site, register, offset.into()))
            }
            Location::Register { register, .. } => {
                Self::StoredAt(Place { anchor: Anchor::SaveSlot(register), offset: 0 })
            }
        }
    }

    fn place(self) -> Option<Place> {
        match self {
            Self::Constant(_) => None,
            Self::AddressOf(place) | Self::StoredAt(place) => Some(place),
        }
    }
}

/// The first word and the number of words of a root. A constant or an alloca's address is no root.
fn lanes(site: &CallSite<'_>, location: Location) -> Result<Option<(Place, i64)>, RecordError> {
    let size = match location {
        Location::Constant(_) | Location::Direct { .. } => return Ok(None),
        Location::Register { size: 8, .. } => 8,
        Location::Indirect { size: size @ 1..=MAX_ROOT_BYTES, .. } if size % 8 == 0 => size,
        Location::Register { size, .. } | Location::Indirect { size, .. } => {
            return Err(RecordError::RootSize(size));
        }
    };
    Ok(Operand::new(site, location).place().map(|place| (place, i64::from(size) / WORD)))
}

impl RootList {
    pub fn new(site: &CallSite<'_>, statepoint: &Statepoint<'_>) -> Result<Self, RecordError> {
        let mut list = Self::default();
        for pair in statepoint.pairs() {
            let (base, derived) = pair?;
            list.add_pair(lanes(site, base)?, lanes(site, derived)?)?;
        }
        for alloca in statepoint.allocas() {
            list.bases.extend(Operand::new(site, alloca?).place());
            list.are_bases_exposed = true;
        }
        for RootRun { address, count, shape } in statepoint.runs()? {
            list.add_run(Run {
                address: Operand::new(site, address),
                count: Operand::new(site, count),
                shape,
            });
        }
        list.normalise();
        Ok(list)
    }

    /// Plain roots at these sorted offsets from the CFA.
    pub fn at_cfa(offsets: Vec<i64>) -> Self {
        let bases = offsets.into_iter().map(|offset| Place { anchor: Anchor::Cfa, offset });
        Self { bases: bases.collect(), ..Self::default() }
    }

    fn add_pair(
        &mut self,
        base: Option<(Place, i64)>,
        derived: Option<(Place, i64)>,
    ) -> Result<(), RecordError> {
        let Some((base, base_lanes)) = base else {
            return Ok(());
        };
        self.bases.extend((0..base_lanes).map(|lane| base.word(lane)));
        if let Some((derived, lanes)) = derived {
            if base_lanes != 1 && base_lanes != lanes {
                return Err(RecordError::Lanes);
            }
            let pairs = (0..lanes).map(|lane| (derived.word(lane), base.word(lane % base_lanes)));
            self.derived.extend(pairs.filter(|(derived, base)| derived != base));
        }
        Ok(())
    }

    /// A short exact run at a fixed place becomes plain slots, which the walk visits faster.
    fn add_run(&mut self, run: Run) {
        const SHORT: i64 = 16;
        match run {
            Run { shape, .. } if shape.is_whole_frame => self.is_whole_frame_ambiguous = true,
            Run { address, shape, .. } if shape.is_watermark => {
                self.watermark = match address {
                    Operand::AddressOf(place) => Some(place),
                    _ => None,
                }
            }
            Run {
                address: Operand::AddressOf(place),
                count: Operand::Constant(count @ 0..=SHORT),
                shape,
            } if !shape.is_ambiguous => {
                let offset = |index: i64| {
                    place
                        .offset
                        .wrapping_add(i64::from(shape.offset) + index * i64::from(shape.stride))
                };
                self.bases.extend((0..count).map(|index| Place { offset: offset(index), ..place }));
                self.are_bases_exposed |= !shape.is_private;
            }
            _ => self.runs.push(run),
        }
    }

    /// Gives each derived slot one base that is not derived itself. LLVM lists a derived pointer as
    /// its own base too when it is a deopt value, and may derive a third pointer from it.
    fn normalise(&mut self) {
        self.derived.sort_by_key(|&(derived, _)| derived);
        self.derived.dedup_by_key(|&mut (derived, _)| derived);
        let find = |pairs: &[(Place, Place)], slot: Place| {
            pairs.binary_search_by_key(&slot, |&(derived, _)| derived).ok()
        };
        let mut on_path = vec![false; self.derived.len()];
        let mut path = Vec::new();
        for start in 0..self.derived.len() {
            let mut base = self.derived[start].0;
            // A cycle ends the path at one of its slots, which becomes the base of the others.
            while let Some(index) = find(&self.derived, base).filter(|&index| !on_path[index]) {
                on_path[index] = true;
                path.push(index);
                base = self.derived[index].1;
            }
            for index in path.drain(..) {
                (self.derived[index].1, on_path[index]) = (base, false);
            }
        }
        self.derived.retain(|(derived, base)| derived != base);
        self.bases.retain(|&base| find(&self.derived, base).is_none());
        self.bases.sort_unstable();
        self.bases.dedup();
    }

    /// Every place that finding the roots reads.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        let runs =
            self.runs.iter().flat_map(|run| [run.address, run.count]).filter_map(Operand::place);
        self.derived
            .iter()
            .map(|&(derived, _)| derived)
            .chain(self.bases.iter().copied())
            .chain(runs)
            .chain(self.watermark)
    }
}
