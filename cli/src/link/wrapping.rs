//! Sends a static program's blocking calls to the runtime's wrappers. With no loader there are no
//! imports for the runtime to rebind, so the linker does it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use object::ReadCache;
use object::read::archive::ArchiveFile;
use rustc_hash::FxHashSet;

pub const ALLOCATOR: [&[u8]; 2] = [b"free", b"realloc"];

/// Wraps each function that `runtime` has a wrapper for, unless the program has its own, or the
/// C library is older than the function.
pub fn flags(runtime: &Path, driver: &str, own: &FxHashSet<Vec<u8>>) -> Result<Vec<OsString>> {
    let answer = Command::new(driver).arg("-print-file-name=libc.a").output();
    let answer = answer.with_context(|| super::cannot_run(driver))?;
    let libc = Path::new(OsStr::from_bytes(answer.stdout.trim_ascii_end()));
    let libc = symbols(libc).context("a static program needs the static C library")?;
    let libc = FxHashSet::from_iter(libc);

    let symbols = symbols(runtime)?;
    let wrapped = symbols.iter().filter_map(|symbol| symbol.strip_prefix(b"__wrap_"));
    let wrapped = wrapped.filter(|&name| libc.contains(name) && !own.contains(name));
    Ok(wrapped.map(wrap).chain(own_allocator_flags(own)).collect())
}

/// Wraps an allocator that is linked into the program, whose calls of it go through no import.
pub fn own_allocator_flags(own: &FxHashSet<Vec<u8>>) -> impl Iterator<Item = OsString> {
    let is_there = ALLOCATOR.iter().all(|&name| own.contains(name));
    ALLOCATOR.into_iter().filter(move |_| is_there).map(wrap)
}

fn wrap(name: &[u8]) -> OsString {
    format!("-Wl,--wrap={0},--undefined={0}", String::from_utf8_lossy(name)).into()
}

fn symbols(archive: &Path) -> Result<Vec<Vec<u8>>> {
    let read = || -> Result<_> {
        let file = ReadCache::new(File::open(archive)?);
        let index = ArchiveFile::parse(&file)?.symbols()?.context("it has no index")?;
        index.map(|symbol| Ok(symbol?.name().to_vec())).collect()
    };
    read().with_context(|| format!("cannot read {}", archive.display()))
}
