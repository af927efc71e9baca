//! A CFI row, compiled for the walk's inner loop.

use std::sync::Arc;
use std::sync::atomic::AtomicPtr;

use crate::cfi::{CfaRule, Row, Rule};
use crate::{Annotation, Architecture, ReturnAddress};

/// Everything known of one return address.
#[repr(C)] // The fields that every frame reads come first.
pub(crate) struct Plan<Note> {
    pub return_address: ReturnAddress,
    /// The plan of a recent caller, at first this plan itself.
    pub likely_caller: AtomicPtr<Self>,
    pub step: Step,
    pub row: Arc<Row>,
    pub note: Note,
    /// The next plan in the same bucket, or null.
    pub next: *const Self,
}

/// What the CFA is computed from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Base {
    StackPointer,
    FramePointer,
    /// The row must be interpreted.
    General,
    /// The same, once the stack pointer has been corrected for tail calls.
    ShiftedStackPointer,
}

/// A row in which the CFA is a register plus a constant, and all else is saved just below it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub cfa_offset: u16,
    /// Bytes above the base.
    pub return_address_offset: u16,
    /// Bytes below the CFA, or 0 if the frame leaves that register alone.
    pub frame_pointer_depth: u16,
    pub base: Base,
    /// Whether the plan is in the unwinder's table, not in a session's.
    pub lasting: bool,
}

impl Step {
    pub fn compile<Note>(
        row: &Row,
        architecture: &Architecture,
        annotation: &Annotation<Note>,
        lasting: bool,
    ) -> Self {
        let general = |base| Self {
            cfa_offset: 0,
            return_address_offset: 0,
            frame_pointer_depth: 0,
            base,
            lasting,
        };
        match annotation {
            Annotation { may_resize_arguments: true, .. } => general(Base::ShiftedStackPointer),
            Annotation { needs_detail: true, .. } => general(Base::General),
            _ => Self::simple(row, architecture, lasting).unwrap_or(general(Base::General)),
        }
    }

    #[inline]
    pub fn is_simple(&self) -> bool {
        matches!(self.base, Base::StackPointer | Base::FramePointer)
    }

    fn simple(row: &Row, architecture: &Architecture, lasting: bool) -> Option<Self> {
        let CfaRule::Offset { register, offset } = row.cfa else {
            return None;
        };
        let cfa_offset = u16::try_from(offset).ok()?;
        let base = match register {
            _ if row.is_signal || row.changed.contains(architecture.stack_pointer) => return None,
            register if register == architecture.stack_pointer => Base::StackPointer,
            register if register == architecture.frame_pointer => Base::FramePointer,
            _ => return None,
        };
        let depth = |rule: &Rule| match *rule {
            Rule::AtCfa(offset @ ..=-8) => u16::try_from(offset.unsigned_abs()).ok(),
            _ => None,
        };
        // The loop reads these two without checking them against the stack's bounds.
        let depth_in_frame = |rule: &Rule| depth(rule).filter(|&depth| depth <= cfa_offset);
        if !row.registers.iter().all(|(_, rule)| depth(rule).is_some()) {
            return None;
        }
        Some(Self {
            cfa_offset,
            return_address_offset: cfa_offset - depth_in_frame(&row.return_address)?,
            frame_pointer_depth: row
                .rule(architecture.frame_pointer)
                .map_or(Some(0), depth_in_frame)?,
            base,
            lasting,
        })
    }
}
