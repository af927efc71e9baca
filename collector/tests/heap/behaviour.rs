//! What the random test is too small, or too kind, to show.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rootle_collector::CollectionKind::{Full, Minor};
use rootle_collector::*;

use crate::rig::{Thread, new_heap, word_at};

const MIB: usize = 1 << 20;

fn limited(bytes: usize, workers: usize) -> Heap {
    new_heap(Config { max_heap: Some(bytes), workers: Some(workers), ..Config::default() })
}

/// What verification says about the heap that `spoil` leaves.
fn verdict(stress: Option<u64>, spoil: impl FnOnce(&Thread)) -> String {
    let heap = new_heap(Config { verify: true, stress, ..Config::default() });
    let thread = Thread::new(&heap);
    spoil(&thread);
    let failure = catch_unwind(AssertUnwindSafe(|| thread.collect(Minor))).unwrap_err();
    *failure.downcast().unwrap()
}

#[test]
fn a_full_heap_fails_an_allocation_and_recovers() {
    let heap = limited(4 * MIB, 2);
    let thread = Thread::new(&heap);
    let failure = std::iter::repeat_with(|| thread.push(0, 24)).find_map(Result::err).unwrap();
    assert_eq!((failure.requested, failure.limit), (24, 4 * MIB));
    assert_eq!(failure.live, thread.list(0).count() * 32);
    assert!(failure.live > 4 * MIB * 9 / 10, "{failure}");
    thread.root(0).store(0);
    thread.push(0, 3 * MIB).unwrap();
}

#[test]
fn an_absurd_size_is_refused_without_a_collection() {
    let heap = limited(4 * MIB, 1);
    let thread = Thread::new(&heap);
    let sizes = [4 * MIB, 1 << 47, usize::MAX - 8, usize::MAX];
    for size in sizes {
        assert!(thread.try_allocate(&Shape::plain(size, u64::MAX)).is_err());
        assert!(thread.try_allocate(&Shape::array(size & !7, 1, size).unwrap()).is_err());
    }
    assert_eq!(thread.stat("collections"), 0);
}

#[test]
fn scattered_survivors_are_compacted_to_make_room_for_other_sizes() {
    for workers in [1, 4] {
        let heap = limited(13 * MIB, workers);
        let thread = Thread::new(&heap);
        for (root, bytes) in [24, 3000, 200, 20_000, 5000].into_iter().enumerate() {
            thread.collect(Full);
            let wanted = (10 * MIB - thread.stat("live_bytes") as usize) / (bytes + 8);
            (0..wanted).for_each(|_| _ = thread.push(root, bytes).unwrap());
            // Every fifth cell stays, so that no line of the small ones is left empty.
            let kept: Vec<_> = thread.list(root).step_by(5).chain([0]).collect();
            kept.windows(2).for_each(|pair| thread.store(pair[0], pair[1]));
            assert_eq!(thread.list(root).count(), wanted.div_ceil(5));
        }
        assert!(thread.stat("objects_moved") > 0 && thread.stat("heap_bytes") <= 13 * MIB as u64);
    }
}

#[test]
fn objects_that_die_at_random_fit_a_limit_of_little_more_than_they_take() {
    const SLOTS: usize = 100_000;
    for workers in [1, 2] {
        let heap = limited(SLOTS * (8 + 40) * 13 / 10, workers);
        let thread = Thread::new(&heap);
        thread.root(0).store(thread.allocate(&Shape::array(0, 0, SLOTS).unwrap()));
        let mut random = 1_usize;
        for _ in 0..10 * SLOTS {
            random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            thread.allocate(&Shape::plain(8, 0));
            let kept = thread.allocate(&Shape::plain(32, 0));
            thread.store(thread.root(0).load() + (random >> 33) % SLOTS * 8, kept);
        }
        assert!(thread.stat("objects_moved") > 0);
    }
}

#[test]
fn memory_is_given_back_when_the_live_data_shrinks() {
    let heap = limited(1024 * MIB, 1);
    let thread = Thread::new(&heap);
    for bytes in [1000, 100_000] {
        (0..64 * MIB / bytes).for_each(|_| _ = thread.push(0, bytes).unwrap());
    }
    assert!(thread.stat("heap_bytes") > 128 * MIB as u64);
    thread.root(0).store(0);
    thread.collect(Full);
    assert!(thread.stat("heap_bytes") < 16 * MIB as u64);
}

#[test]
fn marks_stay_right_when_their_colors_come_round_again() {
    let heap = new_heap(Config { verify: true, ..Config::default() });
    let thread = Thread::new(&heap);
    for round in 0..400 {
        thread.root(round % 7).store(0);
        (0..=round % 50).for_each(|_| _ = thread.push(round % 7, 8 + round % 90).unwrap());
        thread.collect(Full);
        assert_eq!(thread.list(round % 7).count(), round % 50 + 1);
    }
    assert!(thread.stat("objects_moved") > 0);
}

#[test]
fn objects_born_at_one_address_get_different_hashes() {
    let heap = limited(MIB, 1);
    let thread = Thread::new(&heap);
    let born = |_| thread.allocate(&Shape::plain(56, 0));
    let (addresses, hashes): (HashSet<_>, HashSet<_>) =
        (0..100_000).map(born).map(|address| (address, thread.hash(address))).unzip();
    assert!(addresses.len() < 20_000);
    assert_eq!(hashes.len(), 100_000);
}

#[test]
fn a_long_chain_of_ephemerons_lives_and_dies_with_its_first_key() {
    const LINKS: usize = 20_000;
    let heap = limited(64 * MIB, 2);
    let thread = Thread::new(&heap);
    let [first, last, table] = [0, 1, 2].map(|index| thread.root(index));
    table.store(thread.allocate(&Shape::array(0, 0, LINKS).unwrap()));
    first.store(thread.allocate(&Shape::plain(8, 0)));
    last.store(first.load());
    for link in 0..LINKS {
        thread.root(3).store(thread.allocate(&Shape::plain(8, 0)));
        let ephemeron = thread.new_ephemeron(last.load(), thread.root(3).load());
        thread.store(table.load() + 8 * (link * 7919 % LINKS), ephemeron);
        last.store(thread.root(3).load());
    }
    last.store(0);
    thread.root(3).store(0);
    let living = || {
        thread.collect(Full);
        let links = (0..LINKS).map(|link| thread.object(word_at(table.load() + 8 * link).load()));
        links.filter(|link| heap.ephemeron_value(*link) != Some(0)).count()
    };
    assert_eq!(living(), LINKS);
    first.store(0);
    assert_eq!(living(), 0);
    assert!(thread.stat("objects_moved") > 0);
}

#[test]
fn ephemerons_that_two_workers_reach_at_once_wait_for_their_keys_once() {
    const COUNT: usize = 100_000;
    let heap = limited(256 * MIB, 2);
    let thread = Thread::new(&heap);
    // Every table lists the same ephemerons, so a worker catches up with the one ahead of it.
    let (tables, keys, gate) = (0..4, thread.root(4), thread.root(5));
    let new_table = || thread.allocate(&Shape::array(0, 0, COUNT).unwrap());
    (0..=4).for_each(|root| thread.root(root).store(new_table()));
    for offset in (0..8 * COUNT).step_by(8) {
        let key = thread.allocate(&Shape::plain(8, 0));
        word_at(key).store(offset);
        thread.store(keys.load() + offset, key);
        let ephemeron = thread.new_ephemeron(key, key);
        tables
            .clone()
            .for_each(|table| thread.store(thread.root(table).load() + offset, ephemeron));
    }
    // The keys are reached only through an ephemeron whose own key is, so all the others must wait.
    thread.root(6).store(thread.allocate(&Shape::plain(8, 0)));
    let inner = thread.new_ephemeron(thread.root(6).load(), keys.load());
    keys.store(inner);
    let outer = thread.new_ephemeron(thread.root(0).load(), keys.load());
    gate.store(outer);
    keys.store(0);
    for _ in 0..30 {
        thread.collect(Full);
        for offset in (0..8 * COUNT).step_by(8) {
            let ephemeron = thread.object(word_at(thread.root(0).load() + offset).load());
            let key = heap.ephemeron_value(ephemeron).unwrap();
            assert_eq!((word_at(key).load(), thread.object(key).size()), (offset, 16));
        }
    }
    assert!(thread.stat("objects_moved") > 0);
}

#[test]
fn outside_memory_brings_collections_on_and_ends_with_its_owner() {
    let heap = limited(64 * MIB, 1);
    let thread = Thread::new(&heap);
    for _ in 0..2000 {
        thread.root(0).store(thread.allocate(&Shape::plain(8, 0)));
        thread.mutator.set_outside_bytes(thread.object(thread.root(0).load()), MIB);
        assert!(thread.stat("outside_bytes") <= 32 * MIB as u64);
    }
    thread.collect(Full);
    assert_eq!(thread.stat("outside_bytes"), MIB as u64);
}

#[test]
fn objects_that_wait_for_finalizers_do_not_make_the_heap_grow() {
    let heap = limited(1024 * MIB, 1);
    let thread = Thread::new(&heap);
    for _ in 0..200_000 {
        let object = thread.object(thread.allocate(&Shape::plain(1016, 0)));
        heap.set_finalizer(object, Some(Finalizer(1)));
        while heap.pop_finalizer().is_some() {}
        assert!(thread.stat("heap_bytes") < 24 * MIB as u64);
    }
    assert!(thread.stat("objects_moved") > 0);
}

#[test]
fn a_region_without_collection_grows_the_heap_up_to_its_limit() {
    let heap = limited(16 * MIB, 1);
    let thread = Thread::new(&heap);
    thread.mutator.forbid_collection();
    let fitted = std::iter::repeat_with(|| thread.try_allocate(&Shape::plain(1016, 0)));
    assert!(fitted.take_while(Result::is_ok).count() > 14_000);
    assert!(!thread.mutator.collect(thread.top, Full));
    assert_eq!(thread.stat("collections"), 0);
    assert!(thread.mutator.allow_collection() && !thread.mutator.allow_collection());
    thread.allocate(&Shape::plain(1016, 0));
    assert_eq!(thread.stat("collections"), 1);
}

#[test]
fn threads_keep_their_lists_while_all_collect() {
    let heap = limited(32 * MIB, 3);
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                let thread = Thread::new(&heap);
                for round in 0..40 {
                    let root = round % 4;
                    thread.root(root).store(0);
                    (0..10_000)
                        .for_each(|at| word_at(thread.push(root, 16).unwrap() + 8).store(at));
                    thread.block();
                    std::thread::yield_now();
                    thread.mutator.leave_blocking();
                    assert!(
                        thread.list(root).map(|at| word_at(at + 8).load()).eq((0..10_000).rev())
                    );
                }
            });
        }
    });
    assert!(heap.stat("collections") > Some(2) && heap.stat("objects_moved") > Some(0));
}

#[test]
fn verification_names_a_slot_whose_barrier_was_missed() {
    let message = verdict(None, |thread| {
        thread.root(0).store(thread.allocate(&Shape::plain(24, 0b100)));
        thread.collect(Minor);
        let young = thread.allocate(&Shape::plain(8, 0));
        word_at(thread.root(0).load() + 16).store(young);
    });
    assert!(message.contains("offset 16 of the 24-byte object"), "{message}");
    assert!(message.contains("missed its write barrier"), "{message}");
}

#[test]
fn verification_names_the_frame_that_holds_a_stale_root() {
    let message = verdict(Some(1000), |thread| {
        let stale = thread.push(0, 8).unwrap();
        thread.collect(Minor);
        thread.root(1).store(stale);
    });
    assert!(message.contains("the frame at 0x1234"), "{message}");
    assert!(message.contains("collection 1 moved or freed"), "{message}");
}

#[test]
fn verification_finds_a_header_that_was_overwritten() {
    for junk in [0x4141_4141_4141_4141, 0x1000_0000, 7, usize::MAX, 0xffc0] {
        let message = verdict(None, |thread| {
            let [first, _] = [0, 1].map(|root| thread.push(root, 8).unwrap());
            word_at(first + 8).store(junk);
        });
        assert!(message.contains("past the end of the object before it"), "{message}");
    }
}

#[test]
fn the_report_of_a_failed_allocation_has_a_reserve_that_nothing_else_uses_up() {
    let heap = new_heap(Config { max_heap: Some(MIB), verify: true, ..Config::default() });
    let thread = Thread::new(&heap);
    for _ in 0..20 {
        while thread.push(0, 24).is_ok() {}
        thread.root(1).store(0);
        thread.mutator.with_reserve(|| {
            (0..500).for_each(|_| _ = thread.push(1, 24).unwrap());
            let dead = thread.allocate(&Shape::plain(8, 0));
            thread.root(2).store(thread.new_weak(dead));
        });
        thread.collect(Full);
        assert_eq!(thread.list(1).count(), 500);
        assert_eq!(thread.heap.weak_target(thread.object(thread.root(2).load())), Some(0));
    }
    thread.mutator.with_reserve(|| while thread.push(1, 24).is_ok() {});
    assert!(thread.stat("heap_bytes") <= (MIB + MIB / 4) as u64);
}

#[test]
fn a_slow_leak_runs_out_of_memory_after_a_few_full_collections() {
    let heap = limited(8 * MIB, 1);
    let thread = Thread::new(&heap);
    let leak = || {
        (0..100).try_for_each(|_| thread.try_allocate(&Shape::plain(16, 0)).map(drop))?;
        thread.push(0, 16)
    };
    let mut live_after_full = std::collections::BTreeMap::new();
    let failure = loop {
        live_after_full.insert(thread.stat("full_collections"), thread.stat("live_bytes"));
        let Err(failure) = leak() else { continue };
        break failure;
    };
    let futile = live_after_full.values().filter(|&&live| live > failure.live as u64 / 100 * 99);
    assert!(failure.live > 8 * MIB * 9 / 10, "{failure}");
    assert!(futile.count() < 10, "{live_after_full:?}");
}

#[test]
fn threads_that_allocate_little_add_little_to_the_nursery() {
    let heap = limited(1024 * MIB, 1);
    let (busy, idle) = (Thread::new(&heap), [(); 100].map(|()| Thread::new(&heap)));
    idle.iter().for_each(Thread::block);
    for _ in 0..3 {
        for thread in &idle {
            thread.mutator.leave_blocking();
            thread.mutator.forbid_collection();
            thread.allocate(&Shape::plain(8, 0));
            thread.mutator.allow_collection();
            thread.block();
        }
        let before = busy.stat("collections");
        while busy.stat("collections") == before {
            busy.allocate(&Shape::plain(1016, 0));
        }
    }
    idle.iter().for_each(|thread| thread.mutator.leave_blocking());
    assert!(busy.stat("heap_bytes") < 16 * MIB as u64);
}

#[test]
fn a_heap_does_not_free_the_handle_of_another() {
    let (one, other) = (limited(MIB, 1), limited(MIB, 1));
    let (handle, _) = (one.new_handle(7), other.new_handle(8));
    assert!(!other.free_handle(handle));
    assert_eq!(handle.get(), Some(7));
    assert!(one.free_handle(handle) && !one.free_handle(handle));
}

#[test]
fn a_pin_in_every_block_leaves_room_for_large_objects() {
    let heap = new_heap(Config { max_heap: Some(16 * MIB), verify: true, ..Config::default() });
    let thread = Thread::new(&heap);
    while thread.push(0, 1016).is_ok() {}
    let pinned: Vec<_> = thread.list(0).step_by(30).collect();
    for &cell in &pinned {
        heap.pin(cell);
        thread.store(cell, 0);
        word_at(cell + 8).store(cell);
    }
    thread.root(0).store(0);
    (0..10).for_each(|_| _ = thread.push(1, MIB).unwrap());
    (0..100_000).for_each(|_| _ = thread.allocate(&Shape::plain(200, 0)));
    assert!(pinned.iter().all(|&cell| word_at(cell + 8).load() == cell && heap.unpin(cell)));
    thread.root(1).store(0);
    thread.push(1, 15 * MIB).unwrap();
}

#[test]
fn an_ambiguous_word_may_point_anywhere_in_the_reservation() {
    // With this limit the reservation is 1 GiB, and its upper half is for large objects.
    let heap = new_heap(Config { max_heap: Some(64 * MIB), verify: true, ..Config::default() });
    let thread = Thread::new(&heap);
    let start = thread.push(0, 8).unwrap() - 8;
    thread.push(0, 100_000).unwrap();
    for edge in (start..=start + 1024 * MIB).step_by(2 * MIB) {
        (edge - 9..=edge + 9).for_each(|word| _ = heap.pin(word));
    }
    for kind in [Minor, Full, Minor] {
        thread.push(0, 8).unwrap();
        thread.collect(kind);
    }
    assert_eq!(thread.list(0).count(), 5);
}
