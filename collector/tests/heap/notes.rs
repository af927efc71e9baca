//! References in memory that is not the heap's.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use proptest::prelude::*;
use rootle_collector::CollectionKind::{Full, Minor};
use rootle_collector::*;
use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};

use crate::rig::{Thread, new_heap, word_at};

const PAGES: usize = 64 << 10;

/// A mapping that the test writes as a program would.
struct Outside {
    start: Address,
    bytes: usize,
}

impl Outside {
    fn new(bytes: usize) -> Self {
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: the kernel picks the address.
        let start =
            unsafe { mm::mmap_anonymous(std::ptr::null_mut(), bytes, access, MapFlags::PRIVATE) };
        Self { start: Address::new(start.unwrap().expose_provenance()), bytes }
    }

    fn span(&self) -> Range<Address> {
        self.start..self.start + self.bytes
    }

    fn write(&self, offset: usize, bytes: &[u8]) {
        assert!(offset + bytes.len() <= self.bytes);
        // SAFETY: the bytes are in the mapping.
        unsafe { (self.start + offset).as_ptr::<u8>().copy_from(bytes.as_ptr(), bytes.len()) };
    }

    fn note(&self, heap: &Heap, bytes: Range<usize>) {
        assert!(bytes.end <= self.bytes);
        // SAFETY: the bytes are in the mapping, and the tests' threads are attached.
        unsafe {
            heap.notes().note(self.start + bytes.start..self.start + bytes.end, Alignment::Any)
        }
        .unwrap();
    }

    fn store(&self, heap: &Heap, offset: usize, word: usize) {
        self.write(offset, &word.to_le_bytes());
        self.note(heap, offset..offset + 8);
    }

    fn protect(&self, access: MprotectFlags) {
        // SAFETY: the mapping is the test's own.
        unsafe { mm::mprotect(self.start.as_ptr(), self.bytes, access) }.unwrap();
    }
}

impl Drop for Outside {
    fn drop(&mut self) {
        // SAFETY: the mapping is the test's own.
        unsafe { mm::munmap(self.start.as_ptr(), self.bytes) }.unwrap();
    }
}

fn verified_heap() -> Heap {
    new_heap(Config { verify: true, workers: Some(1), ..Config::default() })
}

/// The bytes that survive a full collection.
fn live_bytes(thread: &Thread) -> u64 {
    thread.collect(Full);
    thread.stat("live_bytes")
}

fn new_box(thread: &Thread) -> usize {
    thread.allocate(&Shape::plain(8, 0))
}

const BOX_BYTES: u64 = 16;

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, failure_persistence: None, rng_seed: prop::test_runner::RngSeed::Fixed(11), ..Default::default() })]

    #[test]
    fn a_reference_is_kept_wherever_it_lies_and_in_whatever_pieces_it_is_written(
        place in 300_usize..1100,
        margins in (0_usize..300, 0_usize..300),
        piece in prop_oneof![1_usize..10, 10_usize..700],
        is_backwards: bool,
    ) {
        let (heap, outside) = (verified_heap(), Outside::new(PAGES));
        let thread = Thread::new(&heap);
        let object = heap.pin(new_box(&thread)).get();
        let mut bytes = vec![0; margins.0];
        bytes.extend(object.to_le_bytes().into_iter().chain(vec![0; margins.1]));
        let mut pieces: Vec<_> = bytes.chunks(piece).enumerate().collect();
        if is_backwards {
            pieces.reverse();
        }
        for (index, bytes) in pieces {
            let offset = place - margins.0 + index * piece;
            outside.write(offset, bytes);
            outside.note(&heap, offset..offset + bytes.len());
            if (place - 8..place + 8).contains(&offset) {
                thread.collect(Minor);
            }
        }
        heap.unpin(object);
        // An aligned word is looked at only as a whole.
        let is_split_among_words = piece == 8 && (place - margins.0).is_multiple_of(8) && !place.is_multiple_of(8);
        prop_assume!(!is_split_among_words);
        prop_assert_eq!(live_bytes(&thread), BOX_BYTES);
        outside.write(place, &[0; 8]);
        prop_assert_eq!(live_bytes(&thread), 0);
    }
}

#[test]
fn a_minor_collection_reads_only_the_words_near_new_notes() {
    const WORDS: usize = 200_000;
    let (heap, outside) = (new_heap(Config::default()), Outside::new(8 * WORDS));
    let thread = Thread::new(&heap);
    for index in 0..WORDS {
        let object = new_box(&thread);
        word_at(object).store(index);
        outside.store(&heap, 8 * index, object);
    }
    thread.collect(Minor);
    let before = thread.stat("noted_words_read");
    outside.store(&heap, 0, new_box(&thread));
    (0..10).for_each(|_| thread.collect(Minor));
    assert_eq!(thread.stat("noted_words_read") - before, 64);
    assert_eq!(live_bytes(&thread), WORDS as u64 * BOX_BYTES);
    assert!(
        (0..WORDS)
            .all(|index| word_at(word_at(outside.start.get() + 8 * index).load()).load() == index)
    );
}

#[test]
fn forgetting_drops_the_notes_of_its_span_and_no_neighbour() {
    let (heap, outside) = (verified_heap(), Outside::new(PAGES));
    let thread = Thread::new(&heap);
    (0..1000).for_each(|index| outside.store(&heap, 8 * index, new_box(&thread)));
    assert!(heap.notes().forget(outside.start + 8..outside.start + 8 * 998));
    assert!(!heap.notes().are_any_in(outside.start + 8..outside.start + 8 * 998));
    assert_eq!(live_bytes(&thread), 3 * BOX_BYTES);
}

#[test]
fn a_note_on_an_exact_root_does_not_pin() {
    let heap = verified_heap();
    let (thread, outside) = (Thread::new(&heap), Outside::new(PAGES));
    let (slot, object) = (word_at(outside.start.get()), new_box(&thread));
    heap.add_root(slot);
    outside.store(&heap, 0, object);
    thread.collect(Minor);
    assert_ne!(slot.load(), object);
    outside.store(&heap, 0, slot.load());
    assert!(heap.remove_root(slot));
    assert_eq!(live_bytes(&thread), 0);
}

#[test]
fn protected_memory_keeps_its_objects_and_unmapped_memory_does_not() {
    let (heap, outside) = (verified_heap(), Outside::new(PAGES));
    let thread = Thread::new(&heap);
    (0..PAGES).step_by(1024).for_each(|offset| outside.store(&heap, offset, new_box(&thread)));
    outside.protect(MprotectFlags::empty());
    assert_eq!(live_bytes(&thread), 64 * BOX_BYTES);
    drop(outside);
    assert_eq!(live_bytes(&thread), 0);
}

#[test]
fn references_that_an_unattached_thread_keeps_moving_are_never_missed() {
    const COUNT: usize = 2000;
    let (heap, done) =
        (new_heap(Config { workers: Some(1), ..Config::default() }), AtomicBool::new(false));
    let (thread, mut outside) = (Thread::new(&heap), Outside::new(8 * COUNT));
    (0..COUNT).for_each(|index| outside.store(&heap, 8 * index, new_box(&thread)));
    let keep_moving = || {
        for through_escrow in [false, true].into_iter().cycle().take_while(|_| !done.load(Relaxed))
        {
            let (notes, new) = (heap.notes(), Outside::new(8 * COUNT));
            let escrow = through_escrow.then(|| notes.escrow(outside.span()).unwrap());
            if through_escrow {
                notes.forget(outside.span());
            }
            // SAFETY: both mappings have that length.
            unsafe { new.start.as_ptr::<u8>().copy_from(outside.start.as_ptr(), new.bytes) };
            match escrow {
                Some(escrow) => escrow.release(new.start, new.bytes).unwrap(),
                None => notes.copy(outside.span(), new.start).unwrap(),
            }
            notes.forget(outside.span());
            outside = new;
        }
    };
    let least = std::thread::scope(|scope| {
        scope.spawn(keep_moving);
        let least = (0..2000).map(|_| live_bytes(&thread)).min();
        done.store(true, Relaxed);
        least
    });
    assert_eq!(least, Some(COUNT as u64 * BOX_BYTES));
}

#[test]
fn the_lines_between_noted_survivors_are_used_again() {
    const KEPT: usize = 100_000;
    // Each survivor holds a line of 128 bytes, and 50 times as much dies between them.
    let heap = new_heap(Config { max_heap: Some(KEPT * 128 * 3 / 2), ..Config::default() });
    let (thread, outside) = (Thread::new(&heap), Outside::new(8 * KEPT));
    for index in 0..KEPT {
        (0..100).for_each(|_| _ = thread.allocate(&Shape::plain(56, 0)));
        outside.store(&heap, 8 * index, new_box(&thread));
    }
    assert_eq!(live_bytes(&thread), KEPT as u64 * BOX_BYTES);
}
