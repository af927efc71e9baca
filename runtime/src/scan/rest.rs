//! The rest of a stack, past a signal frame or a frame that cannot be stepped: all ambiguous.
//!
//! That loses nothing, since every safepoint keeps its bases in slots or in saved registers.

use std::ops::Range;

use rootle_collector::Origin;
use rootle_stackmap::Session;
use rootle_stackmap::Unmapped;
use rootle_stackmap::unwind::{Start, Words};

use super::RootSink;
use super::stacks::Stacks;

const ORIGIN: Origin = Origin::Named("a stack that could not be walked");

/// Takes the words of code that was stopped where it expected no collection.
pub trait StoreSink: RootSink {
    /// The object that `word` points into may get, or have got, a store whose barrier never comes.
    fn may_be_written(&mut self, word: usize);
}

pub struct Rest<'a, S> {
    session: &'a Session<'a>,
    stacks: &'a Stacks<'a>,
    sink: &'a mut S,
    scanned: Vec<Range<usize>>,
}

impl<'a, S: StoreSink> Rest<'a, S> {
    /// # Safety
    /// The stacks must be at rest, and hold all that the methods are given.
    pub unsafe fn new(session: &'a Session<'a>, stacks: &'a Stacks<'a>, sink: &'a mut S) -> Self {
        Self { session, stacks, sink, scanned: Vec::new() }
    }

    /// From a frame that has made a call, outwards.
    pub fn frames_from(&mut self, start: &Start) {
        // SAFETY: the registers were saved in these stacks.
        unsafe { start.register_values() }.for_each(|value| self.sink.ambiguous(value, ORIGIN));
        self.stack_from(start.stack_pointer().0);
    }

    /// From a frame that was stopped between safepoints, outwards.
    pub fn interrupted_frames_from(&mut self, mut start: Start) {
        let stack = self.stacks.confine(&mut start);
        // SAFETY: as above.
        let registers: Vec<usize> = unsafe { start.register_values() }.collect();
        for (index, &value) in registers.iter().enumerate() {
            // A loop over two arrays may reach one only by its distance from the other.
            let sums = registers[..index].iter().map(|other| other.wrapping_add(value));
            for word in sums.chain([value]) {
                self.sink.ambiguous(word, ORIGIN);
                self.sink.may_be_written(word);
            }
        }
        // SAFETY: the bounds have just been set.
        let survey = unsafe { self.session.survey(&start, &|_| Unmapped::Foreign) };
        let end = survey.managed_frame_end.map_or(stack.end, |cfa| cfa.0.min(stack.end));
        for slot in Words::between(stack.start, end).slots() {
            // SAFETY: the word is in the stack.
            self.sink.may_be_written(unsafe { slot.read() });
        }
        self.words(stack);
    }

    /// From `address` to the end of its stack.
    pub fn stack_from(&mut self, address: usize) {
        self.words(self.stacks.above(address));
    }

    /// Ends the scan of a thread whose walk got as far as `walked_to`.
    pub fn finish(mut self, walked_to: usize) {
        let visited = self.scanned.iter().map(|range| range.end.saturating_sub(1));
        if let Some(own) = self.stacks.overlooked(visited.chain([walked_to])) {
            self.words(own);
        }
    }

    fn words(&mut self, range: Range<usize>) {
        let done = self.scanned.iter().filter(|other| other.end == range.end);
        let end = done.map(|other| other.start).min().unwrap_or(range.end);
        for slot in Words::between(range.start, end).slots() {
            // SAFETY: the word is in the stack.
            self.sink.ambiguous(unsafe { slot.read() }, ORIGIN);
        }
        self.scanned.push(range);
    }
}
