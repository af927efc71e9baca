//! Tells what a thread was doing when a signal stopped it, without touching its roots.

use rootle_unwind::{Annotator, Cfa, CodeAddress, Frame, FrameVisitor, Session, Start};

use crate::WalkError;
use crate::frame_roots::FrameRoots;
use crate::index::Sections;

/// What lies between an instruction and the nearest managed frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Situation {
    /// Foreign code, called at a safepoint or by no managed code at all.
    Foreign,
    /// Managed code, between safepoints.
    Managed,
    /// Foreign code, called where managed code expects no collection.
    UnderLeafCall,
    /// Foreign code that cannot be stepped, at least from this instruction.
    Unknown,
}

/// The answer of [`Session::survey`](crate::Session::survey).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Survey {
    /// What the thread was doing.
    pub situation: Situation,
    /// The high end of the nearest managed frame, if one was reached.
    pub managed_frame_end: Option<Cfa>,
}

/// What is known of a function that has no stack map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unmapped {
    /// Nothing.
    Foreign,
    /// It is managed, and any of its calls may be a safepoint.
    Managed,
    /// It is managed, and none is.
    Leaf,
}

struct Surveyor<'a> {
    session: &'a Session<'a, Sections>,
    classify: &'a dyn Fn(usize) -> Unmapped,
    found: Option<Survey>,
}

/// # Safety
/// The bounds of `start` must be readable.
pub(crate) unsafe fn survey(
    session: &Session<'_, Sections>,
    start: &Start,
    classify: &dyn Fn(usize) -> Unmapped,
) -> Survey {
    let mut surveyor = Surveyor { session, classify, found: None };
    // SAFETY: the caller's promise.
    let walked = unsafe { session.walk(start, &mut surveyor) };
    surveyor.found.unwrap_or_else(|| {
        let situation = match walked {
            Ok(_) => Situation::Foreign,
            // The frame may have failed before it was visited.
            Err(WalkError::Unwind(error)) if surveyor.interrupts_managed_code(error.address) => {
                Situation::Managed
            }
            Err(_) => Situation::Unknown,
        };
        Survey { situation, managed_frame_end: None }
    })
}

impl Surveyor<'_> {
    fn interrupts_managed_code(&self, address: CodeAddress) -> bool {
        matches!(address, CodeAddress::Interrupted(_))
            && self.session.with_call_site(address, |site| {
                let annotation = self.session.annotator().annotate(site);
                !annotation.is_ok_and(|it| matches!(it.note, FrameRoots::Foreign))
                    || self.kind_of(site.code) != Unmapped::Foreign
            }) == Ok(true)
    }

    fn is_in_leaf(&self, address: CodeAddress) -> bool {
        self.session.with_call_site(address, |site| self.kind_of(site.code)) == Ok(Unmapped::Leaf)
    }

    fn kind_of(&self, code: &[u8]) -> Unmapped {
        if code.is_empty() { Unmapped::Foreign } else { (self.classify)(code.as_ptr().addr()) }
    }
}

impl FrameVisitor<Sections> for Surveyor<'_> {
    fn needs_detail(&self) -> bool {
        true
    }

    fn has_seen_enough(&self) -> bool {
        self.found.is_some()
    }

    fn frame(&mut self, frame: Frame, roots: &FrameRoots) -> Result<(), WalkError> {
        let situation = match roots {
            _ if self.interrupts_managed_code(frame.address) => Situation::Managed,
            FrameRoots::Foreign if self.is_in_leaf(frame.address) => Situation::UnderLeafCall,
            FrameRoots::Foreign => return Ok(()),
            FrameRoots::Unrecorded => Situation::UnderLeafCall,
            _ => Situation::Foreign,
        };
        self.found = Some(Survey { situation, managed_frame_end: Some(frame.cfa) });
        Ok(())
    }
}
