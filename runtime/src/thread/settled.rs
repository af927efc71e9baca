//! What is known of a stack from earlier collections, so that a minor one can skip most of it.
//!
//! Once a collection has promoted its survivors, every root that it found holds an old object. That
//! lasts until the root's frame runs again, or other code writes the root through its address. So a
//! walk leaves *watermarks*, which show how far out the stack has run, and lists the *exposed* words.

use std::ops::{ControlFlow, Range};

use rootle_stackmap::unwind::{Slot, Words};

/// A walk sets one watermark in so many, and later ones go at most that many frames too far.
const WATERMARK_SPACING: usize = 32;

/// One more than the number of collections that have promoted their survivors.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Epoch(pub usize);

struct Watermark {
    slot: Slot,
    /// When it was set, which is also its value.
    epoch: Epoch,
    /// How many stretches of exposed words lie in the frames outside it.
    exposed: usize,
}

#[derive(Default)]
pub struct SettledFrames {
    /// This and the next are outermost first.
    watermarks: Vec<Watermark>,
    exposed: Vec<Words>,
    /// When the last walk was, unless it met an obstacle.
    walked: Option<Epoch>,
    /// Where the stack ends.
    end: usize,
}

impl SettledFrames {
    /// Whether a stack that does not run can never again hold a young object.
    pub fn is_sealed(&self) -> bool {
        self.walked.is_some() && self.exposed.is_empty()
    }

    /// How many words [`review`](Self::review) reads at most.
    pub fn exposed_words(&self) -> usize {
        self.exposed.iter().map(|words| words.count).sum()
    }

    /// Drops the watermarks that hide a word which `matters`. Returns whether the stack holds none, unless
    /// it has run since its last walk. `top` is its lowest address in use.
    ///
    /// # Safety
    /// The stack must be at rest.
    pub unsafe fn review(
        &mut self,
        top: usize,
        now: Epoch,
        matters: impl Fn(usize) -> bool,
    ) -> bool {
        let is_suspect = |words: &Words| {
            // SAFETY: the words lie in the part of the stack that is in use.
            words.first.0 < top || words.slots().any(|slot| matters(unsafe { slot.read() }))
        };
        let suspect = self.exposed.iter().position(is_suspect);
        let hides_nothing =
            |it: &Watermark| it.epoch < now && suspect.is_none_or(|first| it.exposed <= first);
        self.watermarks.truncate(self.watermarks.partition_point(hides_nothing));
        suspect.is_none() && self.walked.is_some_and(|walked| walked < now)
    }

    pub fn forget(&mut self) {
        *self = Self::default();
    }

    /// Begins a walk of `stack`, which will end at the first watermark that is still known.
    pub fn walk(&mut self, stack: Range<usize>, now: Epoch) -> Walk<'_> {
        let (watermarks, exposed, passed, stopped_at, has_strayed) = Default::default();
        Walk { known: self, stack, now, watermarks, exposed, passed, stopped_at, has_strayed }
    }
}

/// What one walk has found, innermost first.
pub struct Walk<'a> {
    known: &'a mut SettledFrames,
    stack: Range<usize>,
    now: Epoch,
    /// Each with the number of stretches that were found before it.
    watermarks: Vec<(Slot, usize)>,
    exposed: Vec<Words>,
    passed: usize,
    stopped_at: Option<usize>,
    /// Whether it has led to another stack, which may be gone by the next collection.
    has_strayed: bool,
}

impl Walk<'_> {
    #[inline]
    pub fn exposed(&mut self, words: Words) {
        self.has_strayed |= words.first.0 < self.stack.start || words.end() > self.stack.end;
        let is_parted = self.watermarks.last().is_some_and(|it| it.1 == self.exposed.len());
        match self.exposed.last_mut() {
            Some(last) if last.end() == words.first.0 && !is_parted => last.count += words.count,
            _ => self.exposed.push(words),
        }
    }

    /// # Safety
    /// `slot` must be a watermark of the stack, which is at rest.
    #[inline(always)]
    pub unsafe fn watermark(&mut self, slot: Slot) -> ControlFlow<()> {
        // SAFETY: the caller's promise.
        let value = unsafe { slot.read() };
        if value != 0 && self.stops_at(slot, Epoch(value)) {
            return ControlFlow::Break(());
        }
        self.passed += 1;
        if self.passed.is_multiple_of(WATERMARK_SPACING) && self.stack.contains(&slot.0) {
            // SAFETY: the program never reads the word.
            unsafe { slot.write(self.now.0) };
            self.watermarks.push((slot, self.exposed.len()));
        }
        ControlFlow::Continue(())
    }

    #[cold]
    fn stops_at(&mut self, slot: Slot, epoch: Epoch) -> bool {
        let known = &self.known.watermarks;
        let place = known.binary_search_by(|watermark| slot.cmp(&watermark.slot));
        self.stopped_at = place.ok().filter(|&place| known[place].epoch == epoch);
        self.stopped_at.is_some()
    }

    /// About how many of its frames lie outside a new watermark, and how many it has skipped.
    pub fn settled_and_skipped(&self) -> (usize, usize) {
        let skipped = self.stopped_at.map_or(0, |place| place + 1);
        let settled = self.watermarks.len().saturating_sub(1);
        (settled * WATERMARK_SPACING, skipped * WATERMARK_SPACING)
    }

    /// Ends a walk past which the stack had to be scanned as ambiguous words.
    pub fn abandon(self) {
        self.known.forget();
    }

    /// Ends a walk that met no obstacle and got to `walked_to`. Returns where the stack ends.
    pub fn finish(self, walked_to: usize) -> usize {
        let Self { known, now, watermarks, exposed, stopped_at, .. } = self;
        known.watermarks.truncate(stopped_at.map_or(0, |place| place + 1));
        known.exposed.truncate(known.watermarks.last().map_or(0, |last| last.exposed));
        known.exposed.extend(exposed.iter().rev());
        let all = known.exposed.len();
        known.watermarks.extend(watermarks.iter().rev().map(|&(slot, inside)| Watermark {
            slot,
            epoch: now,
            exposed: all - inside,
        }));
        known.watermarks.shrink_to(2 * known.watermarks.len());
        known.exposed.shrink_to(2 * all);
        known.walked = Some(now);
        let end = if stopped_at.is_some() { known.end } else { walked_to };
        known.end = end;
        if self.has_strayed {
            known.forget();
        }
        end
    }
}
