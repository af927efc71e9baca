//! What an object from `rootle cc` says about itself.

use std::ffi::c_void;

use crate::scan::shadow::Chain;
use crate::thread::Thread;

pub(crate) const ABI_VERSION: u32 = 1;
const HAS_BARRIERS: u32 = 1;

const RUN_AMBIGUOUS: u64 = 1;
const RUN_THREAD_LOCAL: u64 = 4;
const RUN_SHADOW_CHAIN: u64 = 8;

/// `rootle_unit`.
#[repr(C)]
pub(crate) struct UnitSpec {
    pub abi: u32,
    flags: u32,
    stack_map: *const c_void,
    section_start: *const c_void,
    section_end: *const c_void,
    roots: *const RunSpec,
    root_count: usize,
}

/// `rootle_root_run`.
#[repr(C)]
struct RunSpec {
    address: *mut c_void,
    count: usize,
    shape: u64,
}

/// Where a global variable is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Fixed(usize),
    /// At this distance from each thread's block.
    ThreadLocal(usize),
}

impl Place {
    pub fn address(self, thread: usize) -> usize {
        match self {
            Self::Fixed(address) => address,
            Self::ThreadLocal(distance) => thread.wrapping_add(distance),
        }
    }
}

/// Evenly spaced words of a global variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Run {
    pub first: Place,
    pub count: usize,
    pub stride: usize,
    pub is_ambiguous: bool,
}

pub(crate) struct Unit {
    pub has_barriers: bool,
    /// Zero if it has none.
    pub stack_map: usize,
    /// All the maps of its module. Empty if the linker defined no bounds.
    pub section: std::ops::Range<usize>,
    pub runs: Vec<Run>,
    pub chains: Vec<Chain>,
}

impl Unit {
    /// # Safety
    /// The runs must be readable, and give this thread's addresses of thread-local variables.
    pub unsafe fn copy(spec: &UnitSpec) -> Self {
        let mut unit = Self {
            has_barriers: spec.flags & HAS_BARRIERS != 0,
            stack_map: spec.stack_map.expose_provenance(),
            section: spec.section_start.expose_provenance()..spec.section_end.addr(),
            runs: Vec::new(),
            chains: Vec::new(),
        };
        // SAFETY: the caller's promise.
        let runs = unsafe { crate::abi::slice(spec.roots, spec.root_count) };
        for &RunSpec { address, count, shape } in runs {
            let address = address.expose_provenance() + (shape >> 32) as usize;
            let first = match shape & RUN_THREAD_LOCAL {
                0 => Place::Fixed(address),
                _ => Place::ThreadLocal(address.wrapping_sub(Thread::current().address())),
            };
            if shape & RUN_SHADOW_CHAIN != 0 {
                unit.chains.push(Chain(first));
            } else {
                let stride = (shape as u32 >> 8) as usize;
                let count = if stride == 0 { count.min(1) } else { count };
                unit.runs.push(Run {
                    first,
                    count,
                    stride,
                    is_ambiguous: shape & RUN_AMBIGUOUS != 0,
                });
            }
        }
        unit
    }

    /// The start of what it registers with the walker, if anything.
    pub fn maps_start(&self) -> Option<usize> {
        if self.section.is_empty() {
            Some(self.stack_map).filter(|&map| map != 0)
        } else {
            Some(self.section.start)
        }
    }
}
