//! Reads any bytes as a stack map section, and then walks a stack by them.

#![no_main]

use std::hint::black_box;

use rootle_stackmap::unwind::{
    Frame, RegisterSet, ReturnAddress, Slot, StackAddress, Start, Words, x86_64,
};
use rootle_stackmap::{FrameView, Root, RootVisitor, Walker, format};

/// A call may end at any nop.
static CODE: [u8; 256] = [0x90; 256];
const RETURN_OFFSET: usize = 16;
const FRAME_WORDS: usize = 16;

libfuzzer_sys::fuzz_target!(|section: &[u8]| {
    read(section);
    walk(section.to_vec());
});

fn read(section: &[u8]) {
    for map in format::maps(section).flatten() {
        black_box(map.constants().count());
        let records = map.functions().flat_map(|function| function.records).inspect(|record| {
            black_box((record.id(), record.locations().count(), record.live_outs().count()));
            if let Some(statepoint) = record.statepoint() {
                let (deopt, allocas) = (statepoint.deopt().count(), statepoint.allocas().count());
                black_box((deopt, allocas, statepoint.pairs().count(), statepoint.runs().is_ok()));
            }
        });
        assert_eq!(records.count(), map.record_count());
    }
}

fn walk(mut section: Vec<u8>) {
    let code = CODE.as_ptr().expose_provenance();
    // The first function of the first map is the one on the stack.
    let Some(address) = section.get_mut(16..24) else { return };
    address.copy_from_slice(&code.to_le_bytes());
    let eh_frame = eh_frame(code);
    let mut walker = Walker::isolated(&x86_64::ARCHITECTURE);
    // SAFETY: both sections outlive the walker.
    unsafe {
        walker.register_eh_frame(&raw const *eh_frame).unwrap();
        walker.register_section(&raw const *section);
    }

    let mut memory = vec![0usize; 2 * FRAME_WORDS];
    let first = Slot(memory.as_mut_ptr().expose_provenance());
    let bounds = Words { first, count: memory.len() };
    memory[..2 * FRAME_WORDS - 1].fill(first.0 + 64);
    memory[FRAME_WORDS - 1] = code + RETURN_OFFSET;
    let mut start = Start::new(ReturnAddress(code + RETURN_OFFSET), StackAddress(first.0));
    RegisterSet::ALL.iter().for_each(|register| start.set_saved(register, first));
    start.set_bounds(bounds);
    // SAFETY: `start` has bounds.
    unsafe {
        let _ = walker.session().walk(&start, &mut InBounds::<false>(bounds));
        let _ = walker.session().walk(&start, &mut InBounds::<true>(bounds));
    }
}

/// A CIE whose CFA is rsp + 128, with the return address just below it, and an FDE for `CODE`.
fn eh_frame(code: usize) -> Vec<u8> {
    let cie = [16, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, 16, 0x0C, 7, 0x80, 1, 0x90, 1, 0];
    let fde = [20, 0, 0, 0, 24, 0, 0, 0];
    [&cie[..], &fde, &code.to_le_bytes(), &CODE.len().to_le_bytes()].concat()
}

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
