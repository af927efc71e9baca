//! ELF files on disk, objects or linked, for either architecture on any host.

mod debug_info;
mod image;
mod symbols;

pub use debug_info::{DebugInfo, SourceFrame};
pub use image::{ElfImage, Section};

/// A file that cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ElfError {
    /// It lacks the magic number.
    #[error("not an ELF file")]
    NotElf,
    /// It is 32-bit, big-endian or for another processor.
    #[error("an ELF file for {0}; only 64-bit little-endian x86-64 and AArch64 are supported")]
    UnsupportedArchitecture(String),
    /// Its headers or tables do not parse.
    #[error("a truncated or corrupt ELF file: {0}")]
    Malformed(#[from] object::Error),
    /// A relocation is of an unknown type or lies outside its section.
    #[error("cannot apply the relocation at offset {offset:#x} of {section}")]
    BadRelocation {
        /// The section's name.
        section: String,
        /// The offset in it.
        offset: u64,
    },
}
