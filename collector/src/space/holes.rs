//! Holes: runs of free lines.
//!
//! Young objects fill only free lines, so a line is wholly young or wholly old. No object is ever
//! swept: a collection settles the lines' states, and allocators find the holes when they need them.

use std::sync::atomic::Ordering::Relaxed;

use super::{Block, LINE_BYTES, LINES_IN_BLOCK, Line, LineState, Marks, Space};
use crate::address::{Address, Span};
use crate::report::CollectionKind;

/// A block's free lines.
#[derive(Clone, Copy)]
pub(crate) struct Holes {
    pub lines: usize,
    pub count: usize,
}

/// Some of a block's lines.
#[derive(Default)]
pub(crate) struct LineSet([u64; LINES_IN_BLOCK / 64]);

impl LineSet {
    pub const ALL: Self = Self([u64::MAX; _]);

    fn contains(&self, line: usize) -> bool {
        self.0[line / 64] >> (line % 64) & 1 != 0
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| *ours |= theirs);
    }

    /// Its runs, in the block that starts at `start`.
    pub fn runs(&self, start: Address) -> impl Iterator<Item = Span> {
        let words = self.0.into_iter().enumerate();
        words.flat_map(move |(index, mut bits)| {
            std::iter::from_fn(move || {
                let first = (bits != 0).then(|| bits.trailing_zeros())?;
                let end = first + (bits >> first).trailing_ones();
                bits &= u64::MAX.unbounded_shl(end);
                let place = |line: u32| start + (index * 64 + line as usize) * LINE_BYTES;
                Some(place(first)..place(end))
            })
        })
    }

    pub fn bytes(&self) -> usize {
        self.bytes_shared_with(self)
    }

    pub fn bytes_shared_with(&self, other: &Self) -> usize {
        let lines: u32 =
            self.0.iter().zip(other.0).map(|(ours, theirs)| (ours & theirs).count_ones()).sum();
        lines as usize * LINE_BYTES
    }
}

impl Space {
    /// The lines of `block` that are free or young.
    pub fn young_lines(&self, block: Block) -> LineSet {
        self.lines_that_are(LineState::Young, block)
    }

    pub fn marked_lines(&self, block: Block) -> LineSet {
        self.lines_that_are(LineState::Marked, block)
    }

    /// Makes the dirty lines of `block` clean, and returns them.
    pub fn take_dirty_lines(&self, block: Block) -> LineSet {
        const { assert!(LineState::Old as u8 == 1 && LineState::Dirty as u8 == 2) };
        let (first, mut dirty) = (Line::first_of(block).index(), LineSet::default());
        for index in (0..LINES_IN_BLOCK).step_by(8) {
            let states = u64::from_le_bytes(self.lines.read(first + index));
            if let ones @ 1.. = states >> 1 & !states & u64::from_le_bytes([1; 8]) {
                self.lines.write(first + index, (states - ones).to_le_bytes());
                dirty.0[index / 64] |= gathered(ones) << (index % 64);
            }
        }
        dirty
    }

    /// The bytes of the lines of `block` that have been written since the last collection.
    pub fn dirty_bytes(&self, block: Block) -> usize {
        let lines: [u8; LINES_IN_BLOCK] = self.lines.read(Line::first_of(block).index());
        usize::from(
            lines.iter().map(|&line| u16::from(line == LineState::Dirty as u8)).sum::<u16>(),
        ) * LINE_BYTES
    }

    fn lines_that_are(&self, state: LineState, block: Block) -> LineSet {
        let lines: [u8; LINES_IN_BLOCK] = self.lines.read(Line::first_of(block).index());
        let (words, _) = lines.as_chunks::<8>();
        let bits = |word: [u8; 8]| {
            gathered(u64::from_le_bytes(word.map(|line| u8::from(line == state as u8))))
        };
        LineSet(std::array::from_fn(|group| {
            (0..8).fold(0, |set, word| set | bits(words[8 * group + word]) << (8 * word))
        }))
    }

    /// The first run of free lines from `from` to the end of `block`.
    pub fn next_hole(&self, block: Block, from: Address) -> Option<Span> {
        self.next_run(&mut self.lines_of(&(from..self.span_of(block).end)), LineState::Young)
    }

    /// Every run of free lines in `block`.
    pub(super) fn holes(&self, block: Block) -> impl Iterator<Item = Span> {
        let first = self.next_hole(block, self.span_of(block).start);
        std::iter::successors(first, move |hole| self.next_hole(block, hole.end))
    }

    /// Makes young again the survivors in `block`: the marked objects among the lines that were
    /// `young`. Returns their bytes. If there are any, it settles the other lines.
    pub(super) fn age_survivors(
        &self,
        block: Block,
        young: &LineSet,
        marks: Marks,
        kind: CollectionKind,
    ) -> usize {
        let mut bytes = 0;
        for (_, line) in
            self.lines_of(&self.span_of(block)).enumerate().filter(|it| young.contains(it.0))
        {
            if self.line_is(line, LineState::Marked) {
                self.set_line(line, LineState::Young);
                let start = self.start_of(line);
                for object in marks.objects_in(start..start + LINE_BYTES) {
                    bytes += object.size();
                    marks.age(object);
                }
            }
        }
        if bytes != 0 {
            self.settle_lines(block, kind);
        }
        bytes
    }

    /// The runs of lines in `block` that hold a minor collection's survivors.
    pub fn marked_runs(&self, block: Block) -> impl Iterator<Item = Span> {
        self.runs(block, LineState::Marked)
    }

    /// Frees the lines of `block` in which marking beside the program found nothing. Barriers may
    /// be writing the states of the others.
    pub(super) fn free_dead_lines(&self, block: Block) -> Holes {
        let first = Line::first_of(block).index();
        let live: [u8; LINES_IN_BLOCK] = self.live_lines.read(first);
        let kept = live.map(|line| u8::from(line != 0));
        let lines = self.lines[first..][..LINES_IN_BLOCK].iter();
        lines
            .zip(kept)
            .filter(|it| it.1 == 0)
            .for_each(|it| it.0.store(LineState::Young as u8, Relaxed));
        holes_among(&kept)
    }

    /// The bytes of the lines of `block` that it has found in use.
    pub fn live_line_bytes(&self, block: Block) -> usize {
        let live: [u8; LINES_IN_BLOCK] = self.live_lines.read(Line::first_of(block).index());
        usize::from(live.iter().map(|&line| u16::from(line != 0)).sum::<u16>()) * LINE_BYTES
    }

    pub fn forget_live_lines(&self, block: Block) {
        let first = Line::first_of(block).index();
        // Writing an untouched page would make it resident.
        if self.live_lines.read(first) != [0; LINES_IN_BLOCK] {
            self.live_lines.write(first, [0; LINES_IN_BLOCK]);
        }
    }

    /// Makes the marked lines of `block` old and, after a full collection, the others free.
    pub(super) fn settle_lines(&self, block: Block, kind: CollectionKind) -> Holes {
        let first = Line::first_of(block).index();
        let least_kept =
            if kind == CollectionKind::Full { LineState::Marked } else { LineState::Old };
        const { assert!(LineState::Young as u8 == 0 && LineState::Old as u8 == 1) };
        let mut lines: [u8; LINES_IN_BLOCK] = self.lines.read(first);
        lines.iter_mut().for_each(|line| *line = u8::from(*line >= least_kept as u8));
        self.lines.write(first, lines);
        holes_among(&lines)
    }
}

/// A bit for each byte of `ones`, which is 0 or 1.
#[inline]
fn gathered(ones: u64) -> u64 {
    ones.wrapping_mul(0x0102_0408_1020_4080) >> 56
}

/// The holes of a block, given 1 for each line that is kept and 0 for each other.
#[inline]
fn holes_among(lines: &[u8; LINES_IN_BLOCK]) -> Holes {
    let kept: u16 = lines.iter().map(|&line| u16::from(line)).sum();
    let ends = lines.iter().zip(&lines[1..]).map(|(line, next)| u8::from(line < next));
    Holes {
        lines: LINES_IN_BLOCK - usize::from(kept),
        count: usize::from(ends.sum::<u8>()) + usize::from(lines[LINES_IN_BLOCK - 1] == 0),
    }
}
