//! Keeps the frame tables of `llvm.gcroot`, to which nothing refers, through `--gc-sections`.

use std::mem::offset_of;

use anyhow::Result;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::FileHeader;
use rootle_stackmap::format::{ERLANG_SECTION, ocaml_table_names};

use super::object_file::Edit;

/// OCaml's tables are found by these symbols, which stripping leaves if they are exported.
pub const EXPORTED_SYMBOLS: [&str; 2] = ["caml*__frametable", "caml*__gc_roots"];

/// What marks the sections that hold an object's tables as retained. `defined` are its global symbols.
pub fn edits(data: &[u8], defined: &[&[u8]]) -> Result<Vec<Edit>> {
    let file = FileHeader64::<LE>::parse(data)?;
    let sections = file.sections(LE, data)?;
    let mut kept = Vec::from_iter(sections.section_by_name(LE, ERLANG_SECTION.as_bytes()));
    if !ocaml_table_names(defined.iter().copied()).is_empty() {
        kept.extend(sections.section_by_name(LE, b".data"));
    }
    let edits = kept.into_iter().flat_map(|(index, section)| {
        let header = file.e_shoff(LE) as usize + index.0 * size_of::<SectionHeader64<LE>>();
        let flags = section.sh_flags.get(LE) | elf::SHF_GNU_RETAIN;
        [
            (header + offset_of!(SectionHeader64<LE>, sh_flags), flags.0.to_le_bytes().to_vec()),
            // GNU ld and gold honour the flag only in objects of this ABI.
            (offset_of!(elf::Ident, os_abi), vec![elf::ELFOSABI_GNU.0]),
        ]
    });
    Ok(edits.collect())
}
