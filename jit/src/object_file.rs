//! Reads the symbols of a compiled object, and fills in where its sections were put.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::mem::offset_of;
use std::ops::Range;

use anyhow::{Result, ensure};
use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::{ElfFile64, FileHeader, SectionHeader};
use object::{
    LittleEndian as LE, Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind,
};
use rootle_compiler::LOCATED_SECTIONS;

pub type SectionStarts = [usize; LOCATED_SECTIONS.len()];

/// The names by which an object meets others.
#[derive(Default)]
pub struct Symbols {
    pub imports: Vec<Symbol>,
    pub exports: Vec<Symbol>,
}

pub struct Symbol {
    pub name: CString,
    pub is_weak: bool,
    pub is_function: bool,
}

/// An object whose section headers say where it lies, as debuggers want it.
pub struct Placed {
    pub bytes: Vec<u8>,
    pub eh_frame: Range<usize>,
    text: usize,
}

pub fn symbols(object: &[u8]) -> Result<Symbols> {
    let file = ElfFile64::<LE>::parse(object)?;
    let targets = file.sections().flat_map(|section| section.relocations());
    let used: BTreeSet<_> = targets
        .filter_map(|(_, relocation)| match relocation.target() {
            RelocationTarget::Symbol(index) => Some(index.0),
            _ => None,
        })
        .collect();
    // The linker makes these itself, and the code generator one for each personality.
    let is_private = |name: &str| {
        let section = name.strip_prefix("__start_").or_else(|| name.strip_prefix("__stop_"));
        section.is_some_and(|section| file.section_by_name(section).is_some())
            || name == "_GLOBAL_OFFSET_TABLE_"
            || name.starts_with("DW.ref.")
    };
    let mut symbols = Symbols::default();
    for entry in file.symbols() {
        let name = String::from_utf8_lossy(entry.name_bytes()?);
        ensure!(
            entry.elf_symbol().st_type() != elf::STT_GNU_IFUNC,
            "the JIT cannot link the ifunc `{name}`: call its resolver, and keep the result"
        );
        if entry.is_local() || is_private(&name) {
            continue;
        }
        let symbol = Symbol {
            name: CString::new(entry.name_bytes()?)?,
            is_weak: entry.is_weak(),
            is_function: entry.kind() == SymbolKind::Text,
        };
        if !entry.is_undefined() {
            symbols.exports.push(symbol);
        } else if used.contains(&entry.index().0) {
            symbols.imports.push(symbol);
        }
    }
    Ok(symbols)
}

/// The offset in the file of a section's header.
pub fn header_offset(file: &FileHeader64<LE>, index: usize) -> usize {
    file.e_shoff(LE) as usize + index * size_of::<SectionHeader64<LE>>()
}

impl Placed {
    pub fn new(object: &[u8], starts: &SectionStarts) -> Result<Self> {
        type Header = SectionHeader64<LE>;
        let file = FileHeader64::<LE>::parse(object)?;
        let sections = file.sections(LE, object)?;
        let [eh_frame, text, ..] = *starts;
        let mut placed = Self { bytes: object.to_vec(), eh_frame: eh_frame..eh_frame, text };
        for (index, section) in sections.enumerate() {
            let name = sections.section_name(LE, section)?;
            let located = LOCATED_SECTIONS.iter().position(|known| known.as_bytes() == name);
            let (field, value) = match located {
                Some(number) => (offset_of!(Header, sh_addr), starts[number] as u64),
                // Otherwise gdb would take it to lie at address zero.
                None => (offset_of!(Header, sh_flags), section.sh_flags(LE).0 & !elf::SHF_ALLOC.0),
            };
            let offset = header_offset(file, index.0) + field;
            placed.bytes[offset..][..8].copy_from_slice(&value.to_le_bytes());
            if name == b".eh_frame" {
                placed.eh_frame.end += section.sh_size(LE) as usize;
            }
        }
        Ok(placed)
    }

    /// The addresses and the name of each function.
    pub fn functions(&self) -> Result<Vec<(Range<usize>, String)>> {
        let file = ElfFile64::<LE>::parse(&self.bytes[..])?;
        let text = file.section_by_name(".text").map(|section| section.index());
        let functions =
            file.symbols().filter(|it| it.kind() == SymbolKind::Text && it.section_index() == text);
        functions
            .map(|function| {
                let start = self.text + function.address() as usize;
                let name = String::from_utf8_lossy(function.name_bytes()?).into_owned();
                Ok((start..start + function.size() as usize, name))
            })
            .collect()
    }
}
