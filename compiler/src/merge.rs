//! Joins modules into one before any pass has seen them, so that calls between them can be inlined.

use anyhow::{Context, Result, bail};

use crate::error::Error;
use crate::isolation;
use crate::llvm::{Attribute, Module, Place};
use crate::target::Target;

/// One of the modules to merge.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    /// Text or bitcode, as its frontend wrote it.
    pub ir: &'a [u8],
    /// What errors call it.
    pub name: &'a str,
    /// The processor, for its functions that name none. It may be empty.
    pub cpu: &'a str,
}

pub fn merge(pieces: &[Piece], target: Target) -> Result<Vec<u8>, Error> {
    let bytes = pieces.iter().map(|piece| piece.ir.len()).sum();
    let work =
        |journal: &isolation::Journal<_>| journal.write(&join(pieces, target).map_err(Error::from));
    let remains = isolation::run(bytes, work)?;
    remains.last.unwrap_or_else(|| Err(Error::Failed(remains.printed.trim().to_owned())))
}

fn join(pieces: &[Piece], target: Target) -> Result<Vec<u8>> {
    let Some((first, others)) = pieces.split_first() else { bail!("there is nothing to merge") };
    let whole = read(first, target)?;
    for piece in others {
        whole.link(read(piece, target)?).with_context(|| piece.name.to_owned())?;
    }
    Ok(whole.bitcode())
}

/// LLVM inlines a function only into one that has all its features. So those that name none get
/// what clang gives to C.
fn read(piece: &Piece, target: Target) -> Result<Module> {
    let (cpu, features) = match target {
        Target::X86_64 => ("x86-64", ""),
        Target::Aarch64 => ("generic", "+fp-armv8,+neon,+outline-atomics,+v8a"),
    };
    let cpu = if piece.cpu.is_empty() { cpu } else { piece.cpu };
    let module = Module::parse(piece.ir, piece.name)?;
    for function in module.definitions() {
        for (key, value) in [("target-cpu", cpu), ("target-features", features)] {
            if function.attribute(Place::Function, key).is_none() {
                function.add_attribute(Place::Function, Attribute::text(key, value));
            }
        }
    }
    Ok(module)
}
