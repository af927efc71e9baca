//! Damaged tables and stacks give an error or a walk within bounds: no panic, no hang, and no
//! allocation out of proportion.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use rootle_stackmap::format::{self, FormatError};
use rootle_stackmap::unwind::{Frame, StepError, UnwindError, Words};
use rootle_stackmap::{FrameView, Root, RootVisitor, WalkError};

use crate::process::Process;
use crate::recipe::{Recipe, recipe};

/// The caches of any walker, and then so much for each byte of its tables.
const FIXED_BYTES: usize = 400 << 10;
const BYTES_PER_BYTE: usize = 100;

thread_local! {
    /// This thread's bytes in use, and their peak.
    static HEAP: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Measured;

#[global_allocator]
static ALLOCATOR: Measured = Measured;

fn note(change: isize) {
    HEAP.with(|heap| heap.update(|(used, peak)| (used + change, peak.max(used + change))));
}

// SAFETY: it passes every call on.
unsafe impl GlobalAlloc for Measured {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note(layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        note(-(layout.size() as isize));
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Reads all that it is given.
struct InBounds<const DETAILED: bool>(Words);

impl<const DETAILED: bool> RootVisitor for InBounds<DETAILED> {
    const ENTERS_FRAMES: bool = DETAILED;

    fn exact(&mut self, root: Root, _: &Frame) {
        assert!(self.0.contains(root.slot));
    }

    fn ambiguous(&mut self, words: Words, _: &Frame) {
        assert!(self.0.first <= words.first && words.end() <= self.0.end());
    }

    fn enter_frame(&mut self, view: &FrameView<'_>) {
        for location in view.statepoint().iter().flat_map(|found| found.deopt()).flatten() {
            let _ = view.read(location);
        }
    }
}

/// `None` if the CFI is refused when it is registered.
fn walk(process: &mut Process) -> Option<Result<usize, WalkError>> {
    let start = process.stack.start(process.machine);
    HEAP.set((0, 0));
    // SAFETY: the tables outlive the walker. A corrupt FDE may claim more code than there is, but
    // the walker reads code only where an intact stack map says that there is a call.
    let walker = unsafe { process.walker() }.ok()?;
    // SAFETY: `start` has bounds.
    let (plain, detailed) = unsafe {
        (
            walker.session().walk(&start, &mut InBounds::<false>(start.bounds())),
            walker.session().walk(&start, &mut InBounds::<true>(start.bounds())),
        )
    };
    let tables = process.eh_frame.len() + process.stack_maps.len();
    assert!(HEAP.get().1 as usize <= FIXED_BYTES + BYTES_PER_BYTE * tables);
    Some(plain.and(detailed))
}

#[derive(Clone, Debug)]
enum Damage {
    Flip(Index, u8),
    Fill(Index, usize, u8),
    Truncate(Index),
}

impl Damage {
    fn apply(&self, bytes: &mut Vec<u8>) {
        let length = bytes.len();
        match *self {
            _ if length == 0 => {}
            Self::Flip(at, bit) => *at.get_mut(bytes) ^= 1 << bit,
            Self::Fill(at, count, value) => {
                bytes.iter_mut().skip(at.index(length)).take(count).for_each(|byte| *byte = value);
            }
            Self::Truncate(at) => bytes.truncate(at.index(length)),
        }
    }
}

/// A shallow stack, and many ways to damage it.
fn damaged() -> impl Strategy<Value = (Recipe, Vec<Vec<Damage>>)> {
    let value = prop_oneof![select(&[0u8, 0x7F, 0x80, 0xFF][..]), any::<u8>()];
    let damage = prop_oneof![
        4 => (any::<Index>(), 0..8u8).prop_map(|(at, bit)| Damage::Flip(at, bit)),
        4 => (any::<Index>(), 1..9usize, value).prop_map(|(at, n, byte)| Damage::Fill(at, n, byte)),
        1 => any::<Index>().prop_map(Damage::Truncate),
    ];
    let shallow = recipe().prop_map(|mut recipe| {
        recipe.calls.truncate(12);
        recipe
    });
    (shallow, vec(vec(damage, 1..4), 16))
}

fn walk_damaged(recipe: &Recipe, trials: &[Vec<Damage>], table: fn(&mut Process) -> &mut Vec<u8>) {
    let mut process = Process::new(recipe);
    let whole = table(&mut process).clone();
    for damages in trials {
        table(&mut process).clone_from(&whole);
        damages.iter().for_each(|damage| damage.apply(table(&mut process)));
        walk(&mut process);
    }
}

proptest! {
    #![proptest_config(crate::config())]

    #[test]
    fn corrupt_stack_maps_are_survived((recipe, trials) in damaged()) {
        walk_damaged(&recipe, &trials, |process| &mut process.stack_maps);
    }

    #[test]
    fn corrupt_cfi_is_survived((recipe, trials) in damaged()) {
        walk_damaged(&recipe, &trials, |process| &mut process.eh_frame);
    }

    #[test]
    fn a_corrupt_stack_is_survived(recipe in recipe(), swaps in vec(any::<(Index, Index)>(), 1..40)) {
        let mut process = Process::new(&recipe);
        let memory = &mut process.stack.memory;
        for (from, to) in swaps {
            *to.get_mut(memory) = *from.get(memory);
        }
        walk(&mut process);
    }

    #[test]
    fn a_section_cut_inside_a_map_is_an_error(recipe in recipe(), cut in any::<Index>()) {
        let mut process = Process::new(&recipe);
        let Some(last) = format::maps(&process.stack_maps).last() else { return Ok(()) };
        let (offset, length) = last.map(|map| (map.offset(), map.bytes().len())).unwrap();
        process.stack_maps.truncate(offset + 1 + cut.index(length - 1));
        let (start, cause) = (process.stack_maps.as_ptr().addr(), FormatError::Truncated(offset));
        prop_assert_eq!(walk(&mut process), Some(Err(WalkError::Section { start, cause })));
    }

    #[test]
    fn a_walk_through_a_function_whose_cfi_is_cut_off_is_an_error(
        mut recipe in recipe(),
        cut in any::<Index>(),
    ) {
        recipe.calls[0].function = recipe.functions.len() - 1;
        let mut process = Process::new(&recipe);
        process.eh_frame.truncate(cut.index(process.eh_frame.len()));
        let walked = walk(&mut process);
        let cause = |error| match error {
            WalkError::Unwind(UnwindError { cause, .. }) => Some(cause),
            _ => None,
        };
        prop_assert!(walked.is_none_or(|walked| walked.err().and_then(cause) == Some(StepError::UnknownCode)));
    }
}
