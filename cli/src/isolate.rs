//! Gives the Rust code in `librootle.a` names of its own.
//!
//! As cargo leaves it, the archive shares the standard library, and so the allocator, with a Rust
//! program that links it. A collection would then wait for ever on a lock of that allocator which
//! a stopped thread holds. Each name is changed in one letter, so nothing in the archive moves.

use std::path::Path;

use anyhow::{Context, Result};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol};

/// Rust's library defines it, and it is the only such name that is not mangled.
pub const RUST_PERSONALITY: &[u8] = b"rust_eh_personality";

pub fn read_isolated(path: &Path) -> Result<Vec<u8>> {
    let read = || isolated(&std::fs::read(path)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The archive with its Rust symbols renamed, unless they have been already.
pub fn isolated(archive: &[u8]) -> Result<Vec<u8>> {
    let (file, mut result) = (ArchiveFile::parse(archive)?, archive.to_vec());
    let index = file.symbols()?.into_iter().flatten().map(|symbol| Ok(symbol?.name()));
    let index: Vec<&[u8]> = index.collect::<Result<_>>()?;
    if !index.contains(&RUST_PERSONALITY) {
        return Ok(result);
    }
    // `name` lies in `bytes`, which start at `offset` in the archive.
    let mut rename = |name: &[u8], bytes: &[u8], offset: usize| {
        if let Some(at) = letter_to_change(name) {
            let letter = if name[at] == b'a' { b'b' } else { b'a' };
            result[offset + (name.as_ptr().addr() - bytes.as_ptr().addr()) + at] = letter;
        }
    };
    index.iter().for_each(|name| rename(name, archive, 0));
    for member in file.members() {
        let member = member?;
        // Members are aligned to two bytes, and the ELF reader needs eight.
        let (bytes, offset) = (member.data(archive)?.to_vec(), member.file_range().0);
        for symbol in object::File::parse(&*bytes)?.symbols().filter(ObjectSymbol::is_global) {
            rename(symbol.name_bytes()?, &bytes, usize::try_from(offset)?);
        }
    }
    Ok(result)
}

/// In a mangled name it is a digit of a hash, so the name still demangles.
fn letter_to_change(name: &[u8]) -> Option<usize> {
    if name.starts_with(b"_R") {
        // The first crate of the path, and its disambiguator.
        name.windows(2)
            .position(|pair| pair == b"Cs")
            .map(|at| at + 3)
            .filter(|&at| at < name.len())
    } else if name.starts_with(b"_ZN") {
        const HASH: usize = "17h0123456789abcdefE".len();
        // LLVM may have added a suffix.
        let is_hash = |end: &[u8]| end.starts_with(b"17h") && end.ends_with(b"E");
        name.windows(HASH).rposition(is_hash).map(|at| at + 3)
    } else {
        name.ends_with(RUST_PERSONALITY).then(|| name.len() - 1)
    }
}
