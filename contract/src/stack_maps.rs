//! The names under which stack maps are found.

/// The section, as LLVM names it.
pub const LLVM_SECTION: &str = ".llvm_stackmaps";
/// The section, as `rootle cc` renames it: linkers define bounds only for a name that is a C identifier.
pub const SECTION: &str = "llvm_stackmaps";
/// Both names.
pub const SECTION_NAMES: [&str; 2] = [LLVM_SECTION, SECTION];

/// The symbol that LLVM puts at the start of each object's map.
pub const MAP_SYMBOL: &str = "__LLVM_StackMaps";
/// The symbol that the linker puts at the start of [`SECTION`].
pub const START_SYMBOL: &str = "__start_llvm_stackmaps";
/// The symbol that the linker puts at its end.
pub const STOP_SYMBOL: &str = "__stop_llvm_stackmaps";

/// The ID of a statepoint for which the frontend chose none.
pub const DEFAULT_STATEPOINT_ID: u64 = 0xABCD_EF00;

/// What lies just before a managed function that has no stack map. A signal never stops a thread
/// in such a function, where an allocation or a barrier may be half done.
pub const MANAGED_FUNCTION_PREFIX: [u8; 16] = *b"rootle: managed\0";
/// The same for such a function that has no safepoint. Nor is a thread stopped in what it calls,
/// which may be a copy that a barrier follows.
pub const LEAF_FUNCTION_PREFIX: [u8; 16] = *b"rootle: leaf\0\0\0\0";
