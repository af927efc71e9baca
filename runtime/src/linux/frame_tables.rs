//! Finds the frame tables that `llc` has written for `llvm.gcroot` in a module.

use std::error::Error;
use std::fs::File;
use std::os::unix::fs::FileExt;

use object::elf::{self, FileHeader64};
use object::read::elf::{SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, ReadCache, StringTable};
use rootle_stackmap::format::{self, ERLANG_SECTION, OCAML_SUFFIX, TableEntry};

use super::module::Module;

type Sections<'a> = SectionTable<'a, FileHeader64<LE>, &'a ReadCache<&'a File>>;
type Outcome<T> = Result<T, Box<dyn Error>>;

/// Names are searched in pieces of this size, since most programs have none that matter.
const PIECE_BYTES: usize = 16 << 10;

/// `cache` reads `file`, which is the module's.
pub fn read(
    module: &Module,
    file: &File,
    cache: &ReadCache<&File>,
    sections: &Sections,
) -> Outcome<Vec<TableEntry>> {
    let mut entries = Vec::new();
    if let Some((_, section)) = sections.section_by_name(LE, ERLANG_SECTION.as_bytes()) {
        entries = format::erlang_tables(section.data(LE, cache)?, module.bias as u64)?;
    }
    let of_kind = |kind| sections.iter().find(|section| section.sh_type(LE) == kind);
    let Some(table) = of_kind(elf::SHT_SYMTAB).or_else(|| of_kind(elf::SHT_DYNSYM)) else {
        return Ok(entries);
    };
    let names = sections.section(table.link(LE))?;
    if !may_name_a_table(file, names.sh_offset(LE), names.sh_size(LE))? {
        return Ok(entries);
    }
    let names: StringTable = StringTable::new(names.data(LE, cache)?);
    let symbols = table.data_as_array::<elf::Sym64<LE>, _>(LE, cache)?.iter();
    let defined = symbols.filter(|symbol| !symbol.is_undefined(LE));
    let named = defined.filter_map(|symbol| Some((symbol.name(LE, names).ok()?, symbol)));
    let tables = format::ocaml_table_names(named.clone().map(|(name, _)| name));
    for (_, symbol) in named.filter(|(name, _)| tables.binary_search(name).is_ok()) {
        let address = symbol.st_value(LE);
        let holds = |it: &&elf::SectionHeader64<LE>| {
            it.sh_addr(LE) != 0
                && it.sh_type(LE) == elf::SHT_PROGBITS
                && address.wrapping_sub(it.sh_addr(LE)) < it.sh_size(LE)
        };
        let section = sections.iter().find(holds).ok_or("a frame table lies in no section")?;
        let start = module.bias.wrapping_add(address as usize);
        let length = (section.sh_addr(LE) + section.sh_size(LE) - address) as usize;
        if !module.holds(start) || !module.holds(start + length - 1) {
            return Err("a frame table is not loaded".into());
        }
        // SAFETY: the section is mapped, and only the table, which nothing writes, is read.
        let bytes =
            unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(start), length) };
        entries.extend(format::ocaml_table(bytes, start as u64)?);
    }
    Ok(entries)
}

fn may_name_a_table(file: &File, start: u64, bytes: u64) -> Outcome<bool> {
    let (finder, mut piece) = (memchr::memmem::Finder::new(OCAML_SUFFIX), vec![0; PIECE_BYTES]);
    for offset in (0..bytes).step_by(PIECE_BYTES - OCAML_SUFFIX.len()) {
        let piece = &mut piece[..PIECE_BYTES.min((bytes - offset) as usize)];
        file.read_exact_at(piece, start + offset)?;
        if finder.find(piece).is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
