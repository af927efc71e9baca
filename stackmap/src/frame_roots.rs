//! Decides, once for each call site, how the roots of its frames are found.

use std::num::NonZeroU8;
use std::ops::Range;
use std::sync::Arc;

use rootle_unwind::cfi::{CfaRule, Rule};
use rootle_unwind::{Annotation, Annotator, CallSite, CodeAddress};

use crate::WalkError;
use crate::index::{LowestSlots, Sections};
use crate::root_list::{Anchor, Place, RootList};

const WORD: i64 = 8;
/// LLVM's numbers for `tailcc` and `swifttailcc`.
const TAIL_CONVENTIONS: [u16; 2] = [18, 20];

/// The roots of every frame that resumes at one address.
pub(crate) enum FrameRoots {
    /// Nearly every managed frame: one of constant size, with bases only, close together. Bit `i`
    /// of `words` stands for the word at the CFA plus `start + 8 * i`. The call's stack arguments
    /// lie below `start`.
    Fixed { start: i32, words: u64, extras: Extras },
    /// The same in a frame whose size is known only in the walk, from the CFA or the stack pointer.
    Dynamic { from_stack_pointer: bool, start: i32, words: u64, extras: Extras },
    /// Any other managed frame.
    Listed(Arc<RootList>),
    /// No stack map describes the function.
    Foreign,
    /// The linker folded functions whose records disagree here, or a frame table leaves the places
    /// of the roots open. So the frame is scanned as if foreign.
    Disputed,
    /// The function is managed, but this is not one of its safepoints.
    Unrecorded,
}

/// What a frame with a bitmap tells a collector that skips the frames which have not run.
#[derive(Clone, Copy)]
pub(crate) struct Extras {
    pub is_exposed: bool,
    /// One more than the watermark's place in the bitmap.
    pub watermark: Option<NonZeroU8>,
}

impl Extras {
    /// How many words the bitmap and the watermark lie in.
    #[inline(always)]
    pub fn words_spanned(self, words: u64) -> usize {
        let watermark = self.watermark.map_or(0, NonZeroU8::get);
        (u64::BITS - words.leading_zeros()).max(watermark.into()) as usize
    }
}

impl Annotator for Sections {
    type Note = FrameRoots;
    type Error = WalkError;

    fn annotate(&self, site: &CallSite<'_>) -> Result<Annotation<FrameRoots>, WalkError> {
        let (note, may_resize_arguments) = self.frame_roots(site)?;
        let needs_detail = match &note {
            FrameRoots::Fixed { .. } | FrameRoots::Dynamic { .. } => false,
            FrameRoots::Foreign | FrameRoots::Disputed | FrameRoots::Unrecorded => true,
            FrameRoots::Listed(list) => {
                let mut places = list.places().chain(list.above_arguments.iter().copied());
                list.is_whole_frame_ambiguous
                    || places
                        .any(|place| !matches!(place.anchor, Anchor::Cfa | Anchor::StackPointer))
            }
        };
        Ok(Annotation { note, needs_detail, may_resize_arguments })
    }

    fn tracks_module(&self, module: &Range<usize>) -> bool {
        self.any_within(module)
    }

    fn call_sites(&self) -> usize {
        self.estimated_records()
    }
}

impl Sections {
    /// Also says whether a tail call can have moved the stack pointer that the frame is found from.
    fn frame_roots(&self, site: &CallSite<'_>) -> Result<(FrameRoots, bool), WalkError> {
        let function = site.code.as_ptr().addr();
        let (mut is_managed, mut is_disputed, mut may_resize) = (false, false, false);
        let mut found: Option<(RootList, Option<Place>)> = None;
        self.for_each_entry(function, |entry| {
            let digest = entry.digest(site);
            is_managed |= digest.describes_code;
            if let (true, CodeAddress::Return(address)) = (digest.describes_code, site.address)
                && let Some(statepoint) = entry.statepoint(&digest, address.0 - function)
            {
                let list = RootList::new(site, &statepoint)
                    .map_err(|cause| WalkError::Record(site.address, cause))?;
                may_resize |= TAIL_CONVENTIONS.contains(&statepoint.calling_convention)
                    && uses_stack_pointer(site, &list);
                is_disputed |= found.as_ref().is_some_and(|(other, _)| *other != list);
                let above_arguments = if statepoint.may_have_stack_arguments() {
                    lowest_slot(site, digest.lowest_slots, entry.function.stack_size)
                } else {
                    Some(Place::new(site, site.architecture.stack_pointer, 0))
                };
                found = Some((list, above_arguments));
            }
            Ok(())
        })?;
        if !is_managed {
            for entry in self.tables.entries(site) {
                let list = entry.slots(site.architecture, site.row).map(RootList::at_cfa);
                is_disputed |=
                    list.is_none() || found.as_ref().is_some_and(|it| Some(&it.0) != list.as_ref());
                found = Some((list.unwrap_or_default(), None));
            }
        }
        let roots = match found {
            Some(_) if is_disputed => FrameRoots::Disputed,
            Some((mut list, lowest_slot)) => {
                list.above_arguments = above_arguments(site, &list, lowest_slot);
                as_bitmap(site, &list).unwrap_or_else(|| FrameRoots::Listed(self.share(list)))
            }
            None if is_managed => FrameRoots::Unrecorded,
            None => FrameRoots::Foreign,
        };
        Ok((roots, may_resize))
    }
}

fn uses_stack_pointer(site: &CallSite<'_>, list: &RootList) -> bool {
    matches!(site.row.cfa, CfaRule::Offset { register, .. } if register == site.architecture.stack_pointer)
        || list.places().any(|place| place.anchor == Anchor::StackPointer)
}

/// A place at or above the lowest slot of the whole function, as close to it as can be told.
fn lowest_slot(site: &CallSite<'_>, lowest: LowestSlots, stack_size: Option<u64>) -> Option<Place> {
    let CfaRule::Offset { register, .. } = site.row.cfa else {
        return None;
    };
    let architecture = site.architecture;
    if register == architecture.frame_pointer {
        return Some(Place::new(site, register, lowest.from_frame_pointer?.into()));
    }
    // Offsets from the stack pointer count the arguments pushed for their own call, so this errs upward.
    let frame_bytes =
        i64::try_from(stack_size?).ok()?.checked_add(architecture.call_pushes as i64)?;
    Some(Place { anchor: Anchor::Cfa, offset: i64::from(lowest.from_stack_pointer?) - frame_bytes })
}

/// A foreign callee may keep a reference in its stack arguments, which lie at the bottom of this
/// frame. Nothing records their size, but they are below every slot and every saved register.
fn above_arguments(site: &CallSite<'_>, list: &RootList, lowest_slot: Option<Place>) -> Vec<Place> {
    let slots = list.places().filter(|place| !matches!(place.anchor, Anchor::SaveSlot(_)));
    let mut places: Vec<Place> = slots
        .chain(lowest_slot)
        .chain([Place { anchor: Anchor::Cfa, offset: site.row.lowest_save() }])
        .collect();
    places.sort_unstable();
    places.dedup_by_key(|place| place.anchor);
    places.shrink_to_fit();
    places
}

fn as_bitmap(site: &CallSite<'_>, list: &RootList) -> Option<FrameRoots> {
    if !list.derived.is_empty() || !list.runs.is_empty() || list.is_whole_frame_ambiguous {
        return None;
    }
    let anchor = list.places().next().map_or(Anchor::Cfa, |place| place.anchor);
    // A bitmap cannot say that the arguments end lower than it starts.
    let has_no_arguments = Place { anchor: Anchor::StackPointer, offset: 0 };
    if anchor != Anchor::StackPointer && list.above_arguments.contains(&has_no_arguments) {
        return None;
    }
    let start = list.above_arguments.iter().find(|place| place.anchor == anchor)?.offset;
    let index = |place: &Place| {
        let distance = place.offset.checked_sub(start)?;
        let fits = place.anchor == anchor && distance % WORD == 0;
        u8::try_from(distance / WORD).ok().filter(|&index| fits && u32::from(index) < u64::BITS)
    };
    let words = list.bases.iter().try_fold(0_u64, |words, base| Some(words | 1 << index(base)?))?;
    let watermark = list.watermark.as_ref().and_then(index).and_then(|at| NonZeroU8::new(at + 1));
    let extras = Extras { is_exposed: list.are_bases_exposed, watermark };
    let end = start.checked_add(extras.words_spanned(words) as i64 * WORD)?;
    // The walk does not check the slots of a fixed frame. One in an incoming argument is listed instead.
    let is_fixed = matches!(site.row.cfa, CfaRule::Offset { register, offset }
        if register == site.architecture.stack_pointer && start.saturating_add(offset) >= 0);
    let start = i32::try_from(start).ok()?;
    match anchor {
        Anchor::Cfa
            if end > 0 || site.row.is_signal || site.row.return_address == Rule::Undefined =>
        {
            None
        }
        Anchor::Cfa if is_fixed => Some(FrameRoots::Fixed { start, words, extras }),
        Anchor::Cfa | Anchor::StackPointer => Some(FrameRoots::Dynamic {
            from_stack_pointer: anchor == Anchor::StackPointer,
            start,
            words,
            extras,
        }),
        Anchor::Register(_) | Anchor::SaveSlot(_) => None,
    }
}
