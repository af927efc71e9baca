//! What the link needs to know about one ELF object.

use anyhow::{Context, Result};
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, Sym};
use object::{LittleEndian, ReadRef};

use super::{frame_tables, shadow_stack_mark};
use crate::carried_ir;
use rootle_compiler::stack_map_edits;

type Header = FileHeader64<LittleEndian>;

/// Undefined symbols that begin like this come from the C++ library.
const CXX_PREFIXES: [&[u8]; 12] = [
    b"__gxx_personality",
    b"__cxa_throw",
    b"__cxa_guard_",
    b"__cxa_pure_virtual",
    b"__cxa_thread_atexit",
    b"_ZSt",
    b"_ZNSt",
    b"_ZNKSt",
    b"_ZTVN10__cxxabiv1",
    b"_Zn",
    b"_Zd",
    b"__dynamic_cast",
];

/// An offset into the object, and the bytes to write there.
pub type Edit = (usize, Vec<u8>);

#[derive(Default)]
pub struct ObjectFile<'data> {
    pub machine: elf::Machine,
    pub defined_symbols: Vec<&'data [u8]>,
    pub carries_ir: bool,
    pub needs_cxx_library: bool,
    pub has_shadow_stack_mark: bool,
    /// What makes stack maps and frame tables, as `llc` writes them, survive the link.
    pub stack_map_edits: Vec<Edit>,
}

impl<'data> ObjectFile<'data> {
    /// `None` for anything but a 64-bit relocatable object: the linker is the judge of those.
    pub fn parse(data: &'data [u8]) -> Result<Option<Self>> {
        let Ok(header) = data.read_at::<Header>(0) else {
            return Ok(None);
        };
        if !header.is_supported() || header.e_type(LittleEndian) != elf::ET_REL {
            return Ok(None);
        }
        let mut object = Self { machine: header.e_machine(LittleEndian), ..Self::default() };
        let sections = header.sections(LittleEndian, data)?;
        object.has_shadow_stack_mark = sections.iter().any(|it| shadow_stack_mark::is_in(it, data));
        object.carries_ir =
            sections.section_by_name(LittleEndian, carried_ir::SECTION.as_bytes()).is_some();
        object.stack_map_edits = stack_map_edits(data)?;
        let symbols = sections.symbols(LittleEndian, data, elf::SHT_SYMTAB)?;
        for symbol in symbols.iter().filter(|symbol| !symbol.is_local()) {
            let name = symbols.symbol_name(LittleEndian, symbol).context("a symbol has no name")?;
            if symbol.is_undefined(LittleEndian) {
                object.needs_cxx_library |= CXX_PREFIXES.iter().any(|p| name.starts_with(p));
            } else {
                object.defined_symbols.push(name);
            }
        }
        object.stack_map_edits.extend(frame_tables::edits(data, &object.defined_symbols)?);
        Ok(Some(object))
    }
}
