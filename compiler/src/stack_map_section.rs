//! Edits an object file so that its stack maps survive any linker, and describe its own code.

use std::mem::offset_of;

use anyhow::{Context, Result, ensure};
use object::elf::{self, FileHeader64, Rela64, SectionHeader64};
use object::read::elf::{FileHeader, Sym};
use object::{LittleEndian as LE, SymbolIndex};
use rootle_contract::stack_maps::{LLVM_SECTION, SECTION};

/// Returns `object` with `.llvm_stackmaps`, if it has one, made fit to link.
pub fn make_linkable(mut object: Vec<u8>) -> Result<Vec<u8>> {
    for (offset, bytes) in edits(&object).context("cannot read the object file that LLVM wrote")? {
        object[offset..][..bytes.len()].copy_from_slice(&bytes);
    }
    Ok(object)
}

/// Checks that an object from [`make_linkable`] has stack maps of the one version that is read.
pub fn check_version(data: &[u8]) -> Result<()> {
    const VERSION: u8 = 3;
    let sections = FileHeader64::<LE>::parse(data)?.sections(LE, data)?;
    let (_, section) =
        sections.section_by_name(LE, SECTION.as_bytes()).context("it wrote no stack map")?;
    let version = object::read::elf::SectionHeader::data(section, LE, data)?.first();
    ensure!(version == Some(&VERSION), "its stack maps are not of version {VERSION}");
    Ok(())
}

/// The bytes to write into an object, each at its offset.
pub fn edits(data: &[u8]) -> Result<Vec<(usize, Vec<u8>)>> {
    type Header = SectionHeader64<LE>;
    let file = FileHeader64::<LE>::parse(data)?;
    let sections = file.sections(LE, data)?;
    let Some((index, section)) = sections.section_by_name(LE, LLVM_SECTION.as_bytes()) else {
        return Ok(Vec::new());
    };

    // Without its dot the name is a C identifier, for which linkers define `__start_` and `__stop_`.
    // Writable, its absolute addresses need no text relocations. Retained, it survives `--gc-sections`.
    let header = file.e_shoff(LE) as usize + index.0 * size_of::<Header>();
    let flags = section.sh_flags.get(LE) | elf::SHF_WRITE | elf::SHF_GNU_RETAIN;
    let mut edits = vec![
        (
            header + offset_of!(Header, sh_name),
            (section.sh_name.get(LE) + 1).to_le_bytes().to_vec(),
        ),
        (header + offset_of!(Header, sh_flags), flags.0.to_le_bytes().to_vec()),
        // GNU ld and gold honour the retain flag only in objects of this ABI.
        (offset_of!(elf::Ident, os_abi), vec![elf::ELFOSABI_GNU.0]),
    ];

    // A function's symbol may resolve to another copy of it, with other safepoints. Its section cannot.
    let symbols = sections.symbols(LE, data, elf::SHT_SYMTAB)?;
    // A comdat's section may be discarded, though, and then nothing may refer to it.
    let mut section_symbols = rustc_hash::FxHashMap::default();
    for (number, symbol) in
        symbols.enumerate().filter(|(_, symbol)| symbol.st_type() == elf::STT_SECTION)
    {
        if let Some(index) = symbols.symbol_section(LE, symbol, number)?
            && !sections.section(index)?.sh_flags.get(LE).contains(elf::SHF_GROUP)
        {
            section_symbols.insert(Some(index), number.0 as u64);
        }
    }
    for table in sections.iter().filter(|table| {
        table.sh_type.get(LE) == elf::SHT_RELA && table.sh_info.get(LE) as usize == index.0
    }) {
        let relocations: &[Rela64<LE>] =
            object::read::elf::SectionHeader::data_as_array(table, LE, data)?;
        for (place, relocation) in relocations.iter().enumerate() {
            let number = SymbolIndex(relocation.r_sym(LE, false) as usize);
            let symbol = symbols.symbol(number)?;
            let Some(section_symbol) =
                section_symbols.get(&symbols.symbol_section(LE, symbol, number)?)
            else {
                continue;
            };
            let info = section_symbol << 32 | u64::from(relocation.r_type(LE, false).0);
            let addend = relocation.r_addend.get(LE) + symbol.st_value(LE) as i64;
            let entry = table.sh_offset.get(LE) as usize + place * size_of::<Rela64<LE>>();
            edits.push((
                entry + offset_of!(Rela64<LE>, r_info),
                [info.to_le_bytes(), addend.to_le_bytes()].concat(),
            ));
        }
    }
    Ok(edits)
}
