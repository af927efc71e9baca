//! Whether each root lies where the collector can rewrite it.

use std::ops::Range;

use rootle_stackmap::format::{Location, RecordError, Statepoint};
use rootle_stackmap::unwind::Register;
use rootle_stackmap::unwind::cfi::{CfaRule, Row, Rule as SaveRule};

use super::{Report, Rule, Site};

const WORD: i64 = 8;
const C_CONVENTION: u16 = 0;

static SLOT_OUTSIDE_FRAME: Rule = Rule::error(
    "slot-outside-frame",
    "the collector would read and rewrite a word that is not a root, and miss the one that is",
    "the stack map and the CFI describe different frames: build the file again, and move the stack pointer in no inline assembly",
);

static UNUSABLE_RECORD: Rule = Rule::error(
    "unusable-record",
    "the walker cannot tell where this root is, so a collection under this call ends the process",
    "keep references as 64-bit pointers, and build the file again with llc or `rootle cc`",
);

pub fn check(site: &Site, row: &Row, report: &mut Report) {
    let Some(statepoint) = &site.safepoint.statepoint else { return };
    if !site.safepoint.is_surely_statepoint()
        && !site.binary.follows_call(site.function, site.safepoint)
    {
        return;
    }
    let frame = Extent { site, row, convention: statepoint.calling_convention };
    match roots(statepoint) {
        Err(error) => {
            report.add(&UNUSABLE_RECORD, || site.finding(format!("is unusable: {error}")))
        }
        Ok(roots) => {
            if let Some((root, fault)) =
                roots.into_iter().find_map(|it| Some((it, frame.fault(it)?)))
            {
                let notation = site.binary.notation();
                report.add(&SLOT_OUTSIDE_FRAME, || {
                    let root = notation.location(root);
                    let mut finding = site.finding(format!("has a root at {root}, {fault}"));
                    finding.excerpts.push(format!("cfa = {}", notation.cfa(&row.cfa)));
                    finding
                });
            }
        }
    }
}

fn roots(statepoint: &Statepoint) -> Result<Vec<Location>, RecordError> {
    let mut roots: Vec<_> = statepoint.allocas().collect::<Result<_, _>>()?;
    for pair in statepoint.pairs() {
        roots.extend(<[_; 2]>::from(pair?));
    }
    for &root in &roots {
        match root {
            Location::Register { size, .. } if size != 8 => {
                return Err(RecordError::RootSize(size));
            }
            Location::Indirect { size, .. } if size == 0 || size % 8 != 0 => {
                return Err(RecordError::RootSize(size));
            }
            _ => {}
        }
    }
    let runs = statepoint.runs()?.into_iter().filter(|run| !run.shape.is_whole_frame);
    roots.extend(runs.map(|run| run.address).filter(|it| matches!(it, Location::Direct { .. })));
    Ok(roots)
}

struct Extent<'a> {
    site: &'a Site<'a>,
    row: &'a Row,
    convention: u16,
}

impl Extent<'_> {
    fn fault(&self, root: Location) -> Option<&'static str> {
        let callee_saved = self.site.binary.architecture().callee_saved;
        match root {
            Location::Constant(_) => None,
            Location::Register { register, .. } => (self.convention == C_CONVENTION
                && !callee_saved.contains(register))
            .then_some("a register that the call does not preserve"),
            // An argument passed by value lies above the CFA, and may be listed as an alloca.
            Location::Direct { register, offset } => {
                self.memory_fault(register, offset.into(), WORD, true)
            }
            Location::Indirect { register, offset, size } => {
                self.memory_fault(register, offset.into(), size.into(), false)
            }
        }
    }

    fn memory_fault(
        &self,
        base: Register,
        offset: i64,
        size: i64,
        may_be_argument: bool,
    ) -> Option<&'static str> {
        let architecture = self.site.binary.architecture();
        if base == architecture.stack_pointer && offset < 0 {
            return Some("below its frame");
        }
        if base != architecture.stack_pointer && !architecture.callee_saved.contains(base) {
            return Some("which is measured from a register that the call does not preserve");
        }
        let start = match self.row.cfa {
            CfaRule::Offset { register, offset: cfa } if register == base => {
                offset.saturating_sub(cfa)
            }
            _ => return None,
        };
        let end = start.saturating_add(size);
        let frame_bytes = self.site.function.entry.stack_size;
        let frame_bytes = frame_bytes.map(|it| it.saturating_add(architecture.call_pushes as u64));
        let is_too_deep = start < 0 && frame_bytes.is_some_and(|it| start.unsigned_abs() > it);
        if self.overlaps_save(start..end) {
            Some("outside its frame's locals, where a register or the return address is saved")
        } else if end > 0 && !may_be_argument {
            Some("outside its frame, in its caller's")
        } else if base != architecture.stack_pointer && is_too_deep {
            Some("below its frame")
        } else {
            None
        }
    }

    /// Whether these bytes, counted from the CFA, hold a saved register or the return address.
    fn overlaps_save(&self, bytes: Range<i64>) -> bool {
        let rules = self.row.registers.iter().map(|(_, rule)| rule);
        rules.chain([&self.row.return_address]).any(|rule| match *rule {
            SaveRule::AtCfa(save) => save < bytes.end && bytes.start < save.saturating_add(WORD),
            _ => false,
        })
    }
}
