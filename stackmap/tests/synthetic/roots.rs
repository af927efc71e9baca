//! The walker finds what was put there, and nothing else.

use std::collections::BTreeSet;

use proptest::prelude::*;
use rootle_stackmap::unwind::{Frame, Slot, Words};
use rootle_stackmap::{FrameView, Root, RootVisitor};

use crate::layout::{LARGE_CONSTANT, Value};
use crate::maps::FIRST_ID;
use crate::process::Process;
use crate::recipe::recipe;

type IdAndDeopt = (u64, Vec<u64>);

/// With `DETAILED` every frame takes the general step.
#[derive(Default)]
struct Found<const DETAILED: bool> {
    roots: Vec<Root>,
    ambiguous: BTreeSet<Slot>,
    frames: Vec<(Frame, Option<IdAndDeopt>)>,
}

impl<const DETAILED: bool> RootVisitor for Found<DETAILED> {
    const ENTERS_FRAMES: bool = DETAILED;

    fn exact(&mut self, root: Root, _: &Frame) {
        self.roots.push(root);
    }

    fn ambiguous(&mut self, words: Words, _: &Frame) {
        self.ambiguous.extend(words.slots());
    }

    fn enter_frame(&mut self, view: &FrameView<'_>) {
        let statepoint = view.statepoint().map(|statepoint| {
            let values = statepoint.deopt().map(|value| view.read(value.unwrap()).unwrap());
            (statepoint.id, values.collect())
        });
        self.frames.push((view.frame(), statepoint));
    }
}

/// Relocates each root at once, as a copying collector does.
struct Relocate;

fn new_address(base: usize) -> usize {
    3 * base + 8
}

impl RootVisitor for Relocate {
    fn exact(&mut self, root: Root, _: &Frame) {
        // SAFETY: the stack is only data.
        unsafe { root.relocate(new_address(root.base)) };
    }

    fn ambiguous(&mut self, _: Words, _: &Frame) {}
}

/// Walks `times` times with one walker, and returns what each walk found.
fn walk<V: RootVisitor>(process: &mut Process, times: usize, visitor: impl Fn() -> V) -> Vec<V> {
    let start = process.stack.start(process.machine);
    // SAFETY: the tables outlive the walker.
    let walker = unsafe { process.walker() }.unwrap();
    let once = |_| {
        let mut visitor = visitor();
        // SAFETY: the stack is only data, and `start` has its bounds.
        let frames = unsafe { walker.session().walk(&start, &mut visitor) };
        assert_eq!(frames, Ok(process.stack.frames.len()));
        visitor
    };
    (0..times).map(once).collect()
}

fn check_roots<const DETAILED: bool>(process: &Process, found: &mut Found<DETAILED>) {
    found.roots.sort();
    assert_eq!(found.roots, Vec::from_iter(process.stack.roots.iter().copied()));
    assert!(found.ambiguous.is_superset(&process.stack.ambiguous));
    assert!(found.ambiguous.is_disjoint(&process.stack.spilled));
}

proptest! {
    #![proptest_config(crate::config())]

    #[test]
    fn each_root_is_found_once_by_new_plans_and_by_cached_ones(recipe in recipe()) {
        let mut process = Process::new(&recipe);
        for mut found in walk(&mut process, 3, Found::<false>::default) {
            check_roots(&process, &mut found);
        }
    }

    #[test]
    fn relocating_the_roots_changes_nothing_else(recipe in recipe()) {
        let mut process = Process::new(&recipe);
        let mut expected = process.stack.memory.clone();
        for root in &process.stack.roots {
            let word = &mut expected[process.stack.index(root.slot)];
            *word += new_address(root.base) - root.base;
        }
        walk(&mut process, 1, || Relocate);
        prop_assert!(process.stack.memory == expected);
    }

    #[test]
    fn each_frame_shows_its_extent_its_id_and_its_deopt_values(recipe in recipe()) {
        let mut process = Process::new(&recipe);
        let mut found = walk(&mut process, 1, Found::<true>::default).remove(0);
        check_roots(&process, &mut found);
        let expected = process.stack.frames.iter().map(|&(frame, function)| {
            let values = process.layouts[function].deopt.iter().map(|value| match value {
                Value::Constant(_) => LARGE_CONSTANT as u64,
                _ => crate::stack::UNUSED as u64,
            });
            let is_managed = recipe.functions[function].groups.is_some();
            (frame, is_managed.then(|| (FIRST_ID + function as u64, values.collect())))
        });
        prop_assert_eq!(found.frames, expected.collect::<Vec<_>>());
    }
}
