//! A program whose allocator counts its calls. None may come from a collection.

#![no_main]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct Counting(AtomicUsize);

#[global_allocator]
static ALLOCATOR: Counting = Counting(AtomicUsize::new(0));

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(1, Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        self.0.fetch_add(1, Relaxed);
        unsafe { System.dealloc(memory, layout) }
    }
}

unsafe extern "C" {
    safe fn managed_main() -> i64;
}

#[unsafe(no_mangle)]
extern "C" fn through_rust(callback: extern "C" fn(i64) -> i64, n: i64) -> i64 {
    (1..=n).map(|length| callback(length)).sum()
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    let before = ALLOCATOR.0.load(Relaxed);
    let sum = managed_main();
    let calls = ALLOCATOR.0.load(Relaxed) - before;
    println!("{sum}, with {calls} calls");
    0
}
