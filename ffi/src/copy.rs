//! The functions that LLVM lowers its element-atomic `memcpy` and `memmove` to.

use std::ptr::with_exposed_provenance_mut;

use rootle_runtime::RUNTIME;
use rootle_runtime::stub::{EntryPoint, Step, StubFrame, export_entry};

/// About ten microseconds of copying.
const BYTES_BETWEEN_POLLS: usize = 64 << 10;

/// `memmove` that never splits an element, and its barrier.
///
/// # Safety
/// Both arrays must hold `count` aligned elements.
pub unsafe fn elements<T>(to: *mut T, from: *const T, count: usize) {
    // SAFETY: the caller's promise. Volatile keeps LLVM from making a `memmove` of the loop.
    let copy = |index| unsafe { to.add(index).write_volatile(from.add(index).read_volatile()) };
    if to.cast_const() <= from {
        (0..count).for_each(copy);
    } else {
        (0..count).rev().for_each(copy);
    }
    // SAFETY: as above.
    unsafe { RUNTIME.remember(to.expose_provenance(), count * size_of::<T>()) };
}

/// The frame pins both objects, so the addresses stay good across the polls.
fn with_polls<T>(frame: &StubFrame) -> Step {
    let [to_base, to_offset, from_base, from_offset, bytes] = frame.leading();
    let (to, from) = (to_base.wrapping_add(to_offset), from_base.wrapping_add(from_offset));
    let pieces = bytes.div_ceil(BYTES_BETWEEN_POLLS);
    for step in 0..pieces {
        if step != 0 {
            RUNTIME.poll(frame);
        }
        let done = BYTES_BETWEEN_POLLS * if to <= from { step } else { pieces - 1 - step };
        let count = (bytes - done).min(BYTES_BETWEEN_POLLS) / size_of::<T>();
        // SAFETY: the intrinsic's caller gave two arrays of that size.
        unsafe {
            elements::<T>(
                with_exposed_provenance_mut(to + done),
                with_exposed_provenance_mut(from + done),
                count,
            )
        };
    }
    Step::ReturnNothing
}

macro_rules! copies {
    ($($element:ty: $($safepoint:ident $leaf:ident),*;)*) => {$($(
        export_entry! {
            fn $safepoint(to_base: usize, to_offset: usize, from_base: usize, from_offset: usize, bytes: usize) =
                EntryPoint::new(with_polls::<$element>).pinning(3);
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $leaf(to: *mut $element, from: *const $element, bytes: usize) {
            // SAFETY: the intrinsic's caller gave two arrays of that size.
            unsafe { elements(to, from, bytes / size_of::<$element>()) }
        }
    )*)*};
}

copies! {
    u8: __llvm_memcpy_element_unordered_atomic_safepoint_1 __llvm_memcpy_element_unordered_atomic_1,
        __llvm_memmove_element_unordered_atomic_safepoint_1 __llvm_memmove_element_unordered_atomic_1;
    u16: __llvm_memcpy_element_unordered_atomic_safepoint_2 __llvm_memcpy_element_unordered_atomic_2,
        __llvm_memmove_element_unordered_atomic_safepoint_2 __llvm_memmove_element_unordered_atomic_2;
    u32: __llvm_memcpy_element_unordered_atomic_safepoint_4 __llvm_memcpy_element_unordered_atomic_4,
        __llvm_memmove_element_unordered_atomic_safepoint_4 __llvm_memmove_element_unordered_atomic_4;
    u64: __llvm_memcpy_element_unordered_atomic_safepoint_8 __llvm_memcpy_element_unordered_atomic_8,
        __llvm_memmove_element_unordered_atomic_safepoint_8 __llvm_memmove_element_unordered_atomic_8;
    u128: __llvm_memcpy_element_unordered_atomic_safepoint_16 __llvm_memcpy_element_unordered_atomic_16,
        __llvm_memmove_element_unordered_atomic_safepoint_16 __llvm_memmove_element_unordered_atomic_16;
}
