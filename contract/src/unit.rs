//! Units: what each compiled object tells the runtime about itself, from a constructor.

use core::ffi::c_void;

use crate::run::RunSpec;

/// The function that takes a key and a [`UnitSpec`].
pub const REGISTER_SYMBOL: &str = "rootle_register_unit";
/// The function that takes that key again.
pub const UNREGISTER_SYMBOL: &str = "rootle_unregister_unit";

/// The section in which `rootle cc` puts each [`UnitSpec`], so that a collection can know of a
/// library's barriers before its constructors have run.
pub const SECTION: &str = "rootle_units";

/// Flag: every store of a reference into the heap has the write barrier.
pub const HAS_BARRIERS: u32 = 1;
/// Flag: so has every store of a number that may be an address, as ambiguous words need.
pub const NUMBERS_HAVE_BARRIERS: u32 = 2;
/// Flag: every pointer that may lie just past a [bare object](crate::bare) is reported.
pub const NOTES_ENDS: u32 = 4;
/// Flag: a barrier that looks at the stored value heeds the [threshold](crate::barrier::THRESHOLD_LINE).
pub const BARRIERS_SERVE_MARKING: u32 = 8;

/// `rootle_unit`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct UnitSpec {
    /// The [`ABI_VERSION`](crate::ABI_VERSION) that the object was compiled for.
    pub abi: u32,
    /// Any of this module's flags.
    pub flags: u32,
    /// The object's own stack map, or null.
    pub stack_map: *const c_void,
    /// Where all the maps of its module start, or null if the linker defined no bounds.
    pub section_start: *const c_void,
    /// Where they end.
    pub section_end: *const c_void,
    /// The root words of its global variables.
    pub roots: *const RunSpec,
    /// The number of those runs.
    pub root_count: usize,
}
