//! LLVM's stack map format, version 3, read in place.
//!
//! A section holds one [`StackMap`] for each object. A map holds [`Function`]s, and those hold
//! [`Record`]s of [`Location`]s. A record that has the shape of a [`Statepoint`] gives deopt
//! values, (base, derived) pairs and allocas. The frame tables of `llvm.gcroot` are read into
//! [`TableEntry`]s.

mod frame_table;
mod location;
mod map;
mod record;
mod statepoint;

pub use frame_table::{
    ERLANG_SECTION, OCAML_SUFFIX, Strategy, TableEntry, erlang_tables, ocaml_table,
    ocaml_table_names,
};
pub use location::{Location, Locations};
pub use map::{Function, StackMap, maps};
pub use record::{LiveOut, Record, Records};
pub use statepoint::{RootRun, RunShape, Statepoint, TRAILER_MAGIC};

/// What the section is called: by LLVM, and after renaming so that linkers mark its bounds.
pub const SECTION_NAMES: [&str; 2] = [".llvm_stackmaps", "llvm_stackmaps"];

/// Bytes that are not a stack map.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// The map at this offset runs past the end of the section.
    #[error("the stack map at offset {0:#x} is truncated")]
    Truncated(usize),
    /// The map at `offset` is not of version 3.
    #[error("the stack map at offset {offset:#x} has version {version}, not 3")]
    Version {
        /// In the section.
        offset: usize,
        /// What the header says.
        version: u8,
    },
    /// The functions of the map at this offset do not have as many records as its header says.
    #[error("the stack map at offset {0:#x} disagrees with itself on the number of records")]
    RecordCount(usize),
    /// A frame table runs past the end of its section, at this offset from its start.
    #[error("a frame table is truncated at offset {0:#x}")]
    TruncatedTable(usize),
    /// The section is 4 GiB or more.
    #[error("the section is larger than 4 GiB")]
    TooLarge,
}

/// A record that parses but cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RecordError {
    /// A location has a type that the format does not define.
    #[error("a location has the unknown type {0}; the section is corrupt")]
    LocationKind(u8),
    /// A location names a constant that the map lacks.
    #[error("a location names constant {0}, which is not in the map; the section is corrupt")]
    ConstantIndex(u32),
    /// A root is not a whole number of words, is wider than any vector, or is a vector in a register.
    #[error(
        "a root is {0} bytes wide; references must be 64-bit pointers, or vectors of them in memory"
    )]
    RootSize(u16),
    /// A vector of derived pointers and its vector of bases differ in length.
    #[error("a vector of derived pointers and its bases differ in length; the section is corrupt")]
    Lanes,
    /// The deopt values end with the trailer's magic number but are no trailer.
    #[error("its list of root runs is malformed; rebuild the object with `rootle cc`")]
    Trailer,
}

/// Reads a little-endian field that the caller has checked to be there.
#[inline]
fn field<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    *bytes[offset..].first_chunk().expect("lengths are checked when a map is parsed")
}
