//! Rust values in a heap that collects. The tests share it, and run side by side.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rootle_gc::{Field, Handle, TracedMap, TracedVec, attach, collect, impl_trace, stat};

#[derive(Default)]
struct Node {
    number: usize,
    edges: TracedMap<usize, Node>,
    /// Its count is that of the live nodes, and one.
    _census: Arc<()>,
}
impl_trace!(Node { edges });

/// A thread's frames and registers keep nothing once it has ended.
fn on_another_thread(work: impl FnOnce() + Send) {
    thread::scope(|scope| {
        scope.spawn(|| {
            let _attached = attach().unwrap();
            work();
        });
    });
}

/// Another test's thread may hold a value by chance, or have found it dead and not yet dropped it.
fn collect_until(is_done: impl Fn() -> bool) {
    for _ in 0..10_000 {
        collect();
        if is_done() {
            return;
        }
        thread::sleep(Duration::from_millis(2));
    }
    panic!("the values were not dropped");
}

#[test]
fn twenty_thousand_maps_in_cycles_all_die() {
    let (_attached, census) = (attach().unwrap(), Arc::new(()));
    on_another_thread(|| {
        for _ in 0..10_000 {
            let new = || Handle::new(Node { _census: census.clone(), ..Node::default() });
            let (first, second) = (new(), new());
            first.edges.insert(0, &second);
            second.edges.insert(0, &first);
        }
    });
    collect_until(|| Arc::strong_count(&census) == 1);
}

#[test]
fn threads_change_one_map_while_collections_move_its_values() {
    let _attached = attach().unwrap();
    let (root, moved_before) = (Handle::new(Node::default()), stat("objects_moved"));
    thread::scope(|scope| {
        for first in (0..4).map(|thread| thread * 2000) {
            let root = &root;
            scope.spawn(move || {
                let _attached = attach().unwrap();
                for number in first..first + 2000 {
                    root.edges.insert(number, &Handle::new(Node { number, ..Node::default() }));
                    let earlier = first + (number - first) / 2;
                    assert_eq!(root.edges.get(&earlier).unwrap().number, earlier);
                    if number % 250 == 0 {
                        let before = stat("collections");
                        collect();
                        assert!(stat("collections") > before, "no update puts a collection off");
                    }
                }
            });
        }
    });
    assert!((0..8000).all(|number| root.edges.get(&number).unwrap().number == number));
    assert!(stat("objects_moved") - moved_before > 4000);
}

#[test]
fn a_destructor_cannot_carry_references_off() {
    #[derive(Default)]
    struct Thief {
        items: TracedVec<i32>,
    }
    impl_trace!(Thief { items });
    static LOOT: Mutex<Option<TracedVec<i32>>> = Mutex::new(None);
    impl Drop for Thief {
        fn drop(&mut self) {
            *LOOT.lock().unwrap() = Some(std::mem::take(&mut self.items));
        }
    }

    let _attached = attach().unwrap();
    on_another_thread(|| Handle::new(Thief::default()).items.push(&Handle::new(1)));
    collect_until(|| LOOT.lock().unwrap().is_some());
    let loot = LOOT.lock().unwrap().take().unwrap();
    assert!(Handle::new(loot).is_empty());
}

#[test]
fn a_panic_in_a_store_leaves_the_heap_usable() {
    let _attached = attach().unwrap();
    let (outside, items) = (Field::default(), Handle::new(TracedVec::default()));
    assert!(catch_unwind(AssertUnwindSafe(|| outside.set(Some(&Handle::new(1))))).is_err());
    assert!(catch_unwind(AssertUnwindSafe(|| items.set(0, &Handle::new(1)))).is_err());
    items.push(&Handle::new(2));
    collect();
    assert_eq!(*items.get(0).unwrap(), 2);
}

#[test]
fn memory_that_values_own_brings_collections_on() {
    static DROPPED: AtomicUsize = AtomicUsize::new(0);
    struct Buffer {
        bytes: Vec<u8>,
    }
    impl_trace!(Buffer { bytes });
    impl Drop for Buffer {
        fn drop(&mut self) {
            DROPPED.fetch_add(1, Relaxed);
        }
    }

    let _attached = attach().unwrap();
    (0..1000).for_each(|_| drop(Handle::new(Buffer { bytes: Vec::with_capacity(1 << 20) })));
    assert!(DROPPED.load(Relaxed) > 500);
}
