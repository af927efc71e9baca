//! Goes through every young object of a block, dead or alive, which takes far less time than tracing them.

use std::sync::atomic::Ordering::Relaxed;

use super::locate::young_header;
use super::{Block, LINE_BYTES, Space};
use crate::address::{Address, Span, WORD};
use crate::object::{Class, Header, Object};

impl Space {
    /// Calls `visit` on each with its start, and `ended` on each stretch that they fill. Aged ones are left out.
    #[inline(always)]
    pub fn walk_young_objects(
        &self,
        block: Block,
        mut visit: impl FnMut(Object, Address),
        mut ended: impl FnMut(Span),
    ) {
        let (mut rest, class) = (self.span_of(block), self.state(block).class());
        while let Some(start) = self.next_young_start(&rest) {
            let walked = match class.is_bare() {
                true => walk_places(self.open_places(start..rest.end, class), class, &mut visit),
                false => walk_window(start, &mut visit),
            };
            rest.start = walked.end.max(start + WORD);
            if !walked.is_empty() {
                ended(walked);
            }
        }
    }

    fn next_young_start(&self, within: &Span) -> Option<Address> {
        self.lines_of(within).find_map(|line| {
            let first = self.start_of(line);
            let passed = within.start.get().saturating_sub(first.get()) / WORD;
            let starts = self.starts[line.index()].load(Relaxed) >> passed;
            (starts != 0).then(|| first + (passed + starts.trailing_zeros() as usize) * WORD)
        })
    }

    /// The places in the zeroed lines with which `rest` begins.
    fn open_places(&self, rest: Span, class: Class) -> Span {
        let open = self.lines_of(&rest).take_while(|it| self.starts[it.index()].load(Relaxed) != 0);
        self.places_in(rest.start..rest.start + open.count() * LINE_BYTES, class)
    }
}

#[inline(always)]
fn walk_places(places: Span, class: Class, visit: &mut impl FnMut(Object, Address)) -> Span {
    let (mut start, bytes) = (places.start, class.bytes());
    while start + bytes <= places.end {
        // SAFETY: the place has been zeroed for an object of that class.
        visit(unsafe { Object::of_class(start, class) }, start);
        start = start + bytes;
    }
    places.start..start
}

/// Goes from `first` to the zero that closes its window.
#[inline(always)]
fn walk_window(first: Address, visit: &mut impl FnMut(Object, Address)) -> Span {
    const LOOKAHEAD: usize = 1024;
    let mut start = first;
    while let (object, header) = young_header(start)
        && let bytes @ 1.. = header.bytes()
    {
        (start + LOOKAHEAD).prefetch();
        if header != Header::FILLER {
            visit(object, start);
        }
        start = start + bytes;
    }
    first..start
}
