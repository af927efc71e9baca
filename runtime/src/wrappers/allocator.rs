//! Wraps the functions that free or move memory, so that the heap's [`Notes`] end or move with it.
//!
//! Any thread may call these, attached or not, and may be stopped at any instruction: a collection
//! always finds the references in the old place or in the new one.

use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rootle_collector::{Address, Notes};
use rootle_contract::heap_bounds::ADDRESS_MASK;

use super::{c_string, symbols};
use crate::fatal;
use crate::linux::allocator::Definition;
use crate::linux::errno::{keeping_errno, set_errno};
use crate::linux::imports::Bindings;
use crate::process::RUNTIME;

type Memory = *mut c_void;

/// Noted memory is moved by a copy, so it grows by this share at least, to keep the time linear.
const GROWTH_SHARE: usize = 4;
/// When a block shrinks in place, its notes are dropped up to the first gap of this length.
const TAIL_STEP: usize = 4096;

// Weak, since a static program with its own `malloc` must not draw in glibc's as well.
std::arch::global_asm!(
    ".weak malloc_usable_size",
    symbols!(word malloc_usable_size, "malloc_usable_size"),
);

unsafe extern "C" {
    /// Zero if the allocator has no such function. Relaxed: it is set before any import leads here.
    #[link_name = "__rootle_real_malloc_usable_size"]
    safe static USABLE_SIZE: AtomicUsize;
}

struct Hook {
    name: &'static CStr,
    thunk: unsafe extern "C" fn(),
    real: &'static AtomicUsize,
    /// Whether it takes blocks of `malloc`'s. If so, it is wrapped only where `free` is defined.
    takes_blocks: bool,
}

/// Defines a module for each function, whose wrapper is `$body`, given the real one first.
macro_rules! hooks {
    ($($linking:ident $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:ident, $takes_blocks:literal;)*) => {
        $(#[allow(non_snake_case, reason = "the C++ ABI chose the name")]
        mod $name {
            use super::*;

            unsafe extern "C" {
                #[link_name = concat!("__rootle_real_", stringify!($name))]
                pub safe static REAL: AtomicUsize;
            }

            #[unsafe(naked)]
            pub unsafe extern "C" fn thunk() {
                $crate::stub::thunk!(wrapper, REAL, symbols!($linking $name))
            }

            unsafe extern "C" fn wrapper($($argument: $type),*) -> $result {
                type Real = unsafe extern "C" fn($($type),*) -> $result;
                #[inline(never)]
                unsafe extern "C" fn with_notes($($argument: $type,)* real: Real) -> $result {
                    let notes = RUNTIME.heap_for(stringify!($name)).notes();
                    // SAFETY: the program's call is passed on.
                    unsafe { $body(notes, |$($argument),*| real($($argument),*), $($argument),*) }
                }
                // SAFETY: the word holds that function before any call leads here.
                unsafe {
                    let real = std::mem::transmute::<usize, Real>(REAL.load(Relaxed));
                    match RUNTIME.heap().is_some_and(|heap| heap.notes().are_in_use()) {
                        false => real($($argument),*),
                        true => with_notes($($argument,)* real),
                    }
                }
            }
        })*

        static HOOKS: &[Hook] = &[$(Hook {
            name: c_string(concat!(stringify!($name), "\0")),
            thunk: $name::thunk,
            real: &$name::REAL,
            takes_blocks: $takes_blocks,
        }),*];
    };
}

// The functions that free pass on two more registers, which hold a size, an alignment or nothing.
// libstdc++'s `operator delete` calls `free`, but other allocators bring their own.
hooks! {
    exported free(block: Memory, a: usize, b: usize) -> () = release, true;
    dynamic free_sized(block: Memory, a: usize, b: usize) -> () = release, true;
    dynamic free_aligned_sized(block: Memory, a: usize, b: usize) -> () = release, true;
    dynamic _ZdlPv(block: Memory, a: usize, b: usize) -> () = release, true;
    dynamic _ZdaPv(block: Memory, a: usize, b: usize) -> () = release, true;
    dynamic _ZdlPvm(block: Memory, a: usize, b: usize) -> () = release, true;
    dynamic _ZdaPvm(block: Memory, a: usize, b: usize) -> () = release, true;
    dynamic _ZdlPvSt11align_val_t(block: Memory, a: usize, b: usize) -> () = release, true;
    dynamic _ZdaPvSt11align_val_t(block: Memory, a: usize, b: usize) -> () = release, true;
    dynamic _ZdlPvmSt11align_val_t(block: Memory, a: usize, b: usize) -> () = release, true;
    dynamic _ZdaPvmSt11align_val_t(block: Memory, a: usize, b: usize) -> () = release, true;
    exported realloc(block: Memory, bytes: usize) -> Memory = resize, false;
    dynamic reallocarray(block: Memory, count: usize, size: usize) -> Memory = resize_array, false;
    any munmap(start: Memory, bytes: usize) -> c_int = unmap, false;
    any mremap(start: Memory, old: usize, new: usize, flags: c_int, target: Memory) -> Memory = remap, false;
}

/// Adds these wrappers to those of a dynamic program. It takes the loader's lock.
pub(super) fn bind(bindings: &mut Bindings) {
    let free = Definition::of(c"free");
    let is_beside_free = |function: &Definition| free.is_some_and(|free| free.is_beside(*function));
    let usable_size = Definition::of(c"malloc_usable_size").filter(is_beside_free);
    USABLE_SIZE.store(usable_size.map_or(0, |function| function.address), Relaxed);
    for Hook { name, thunk, real, takes_blocks } in HOOKS {
        if let Some(function) =
            Definition::of(name).filter(|it| !takes_blocks || is_beside_free(it))
        {
            real.store(function.address, Relaxed);
            bindings.add(name, function.address, *thunk as usize);
        }
    }
    // SAFETY: it only clears the error that a missing function has left.
    unsafe { libc::dlerror() };
}

fn span(start: Memory, bytes: usize) -> Range<Address> {
    let start = Address::new(start.expose_provenance());
    start..start + bytes
}

/// The pages of a mapping, unless the kernel will refuse these arguments.
fn pages(start: Memory, bytes: usize) -> Option<Range<Address>> {
    let page = rustix::param::page_size();
    let bytes = bytes.checked_next_multiple_of(page)?;
    let is_valid = start.addr().is_multiple_of(page)
        && start.addr().checked_add(bytes)? <= ADDRESS_MASK as usize;
    is_valid.then(|| span(start, bytes))
}

/// # Safety
/// `block` must be null or come from `malloc`.
#[inline]
unsafe fn usable_size(block: Memory) -> Option<usize> {
    type UsableSize = unsafe extern "C" fn(Memory) -> usize;
    // SAFETY: the word is zero or that function, of the allocator that `block` came from.
    unsafe {
        let function = std::mem::transmute::<usize, Option<UsableSize>>(USABLE_SIZE.load(Relaxed))?;
        Some(if block.is_null() { 0 } else { function(block) })
    }
}

#[inline]
unsafe fn release(
    notes: Notes,
    real: impl Fn(Memory, usize, usize),
    block: Memory,
    a: usize,
    b: usize,
) {
    // SAFETY: the program gave a block.
    if let Some(bytes) = unsafe { usable_size(block) } {
        notes.forget(span(block, bytes));
    }
    real(block, a, b);
}

unsafe fn resize(
    notes: Notes,
    real: impl Fn(Memory, usize) -> Memory,
    block: Memory,
    bytes: usize,
) -> Memory {
    // SAFETY: the program gave a block.
    let Some(old) = (unsafe { usable_size(block) }) else {
        // All that can be kept lies within the new size, though so may the blocks that follow.
        let kept =
            pages(null_mut(), bytes).filter(|_| !block.is_null()).map(|_| span(block, bytes));
        return match kept.filter(|kept| notes.are_any_in(kept.clone())) {
            Some(kept) => move_in_escrow(notes, kept, null_mut(), bytes, || real(block, bytes)),
            None => real(block, bytes),
        };
    };
    if bytes == 0 {
        notes.forget(span(block, old));
    }
    if !notes.are_any_in(span(block, old)) {
        return real(block, bytes);
    }
    if (old - old / GROWTH_SHARE..=old).contains(&bytes) {
        let piece = |from: usize| span(block.wrapping_byte_add(from), TAIL_STEP.min(old - from));
        _ = (bytes..old).step_by(TAIL_STEP).all(|from| notes.forget(piece(from)));
        return block;
    }
    let ample = if bytes > old { bytes.max(old + old / GROWTH_SHARE) } else { bytes };
    let mut new = keeping_errno(|| real(null_mut(), ample));
    if new.is_null() {
        new = real(null_mut(), bytes);
    }
    if !new.is_null() {
        let kept = old.min(bytes);
        // SAFETY: both blocks are that long, and the old one is the caller's to give up.
        unsafe {
            new.copy_from_nonoverlapping(block, kept);
            let copied = notes.copy(span(block, kept), span(new, kept).start);
            copied.unwrap_or_else(|error| fatal::abort(error));
            notes.forget(span(block, old));
            libc::free(block);
        }
    }
    new
}

/// glibc's own calls `realloc` by a way that cannot be rebound.
unsafe fn resize_array(
    notes: Notes,
    real: impl Fn(Memory, usize, usize) -> Memory,
    block: Memory,
    count: usize,
    size: usize,
) -> Memory {
    match count.checked_mul(size) {
        // SAFETY: the program gave a block.
        Some(bytes) => unsafe { resize(notes, |block, bytes| real(block, bytes, 1), block, bytes) },
        None => real(block, count, size),
    }
}

unsafe fn unmap(
    notes: Notes,
    real: impl Fn(Memory, usize) -> c_int,
    start: Memory,
    bytes: usize,
) -> c_int {
    if let Some(pages) = pages(start, bytes) {
        notes.forget(pages);
    }
    real(start, bytes)
}

unsafe fn remap(
    notes: Notes,
    real: impl Fn(Memory, usize, usize, c_int, Memory) -> Memory,
    start: Memory,
    old: usize,
    new: usize,
    flags: c_int,
    target: Memory,
) -> Memory {
    let remap = |flags| real(start, old, new, flags, target);
    let may_move = flags & libc::MREMAP_MAYMOVE != 0;
    let Some(from) = pages(start, old).filter(|from| may_move && notes.are_any_in(from.clone()))
    else {
        return remap(flags);
    };
    if flags == libc::MREMAP_MAYMOVE && keeping_errno(|| remap(0)) == start {
        return start;
    }
    let kept = pages(start, new).map_or(0, |kept| kept.end - kept.start);
    move_in_escrow(notes, from.clone(), libc::MAP_FAILED, kept, || {
        // Afterwards another thread could have mapped the place, and made notes of its own there.
        notes.forget(from);
        remap(flags)
    })
}

/// Runs `action`, which moves the first `kept` bytes of `from` and returns their place, or else `failure`.
fn move_in_escrow(
    notes: Notes,
    from: Range<Address>,
    failure: Memory,
    kept: usize,
    action: impl FnOnce() -> Memory,
) -> Memory {
    let Ok(escrow) = notes.escrow(from.clone()) else {
        set_errno(libc::ENOMEM);
        return failure;
    };
    let result = action();
    let to = if result == failure { from } else { span(result, kept) };
    escrow.release(to.start, to.end - to.start).unwrap_or_else(|error| fatal::abort(error));
    result
}
