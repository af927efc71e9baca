//! The exported variables.

use rootle_collector::{Barrier, HeapBounds, StopFlag};
use rootle_runtime::Exports;

pub const EXPORTS: Exports = Exports {
    stop_flag: &rootle_stop_requested,
    barrier: &rootle_barrier,
    heap_bounds: &rootle_heap_bounds,
    inline_allocator,
};

unsafe extern "C" {
    #[link_name = "__rootle_bump"]
    fn inline_allocator();
}

// rustc lists these names in the shared library's version script, where they are patterns that
// export the runtime's thread-local variables. Given the plain names, rustc would also declare them
// as data that is not thread-local, and GNU ld would refuse the link.
#[unsafe(export_name = "rootle_tla[b]")]
static TLAB_EXPORT: u8 = 0;
#[unsafe(export_name = "rootle_shadow_chai[n]")]
static SHADOW_CHAIN_EXPORT: u8 = 0;

#[unsafe(no_mangle)]
static rootle_stop_requested: StopFlag = StopFlag::new();

#[unsafe(no_mangle)]
static rootle_barrier: Barrier = Barrier::new();

#[unsafe(no_mangle)]
static rootle_heap_bounds: HeapBounds = HeapBounds::new();
