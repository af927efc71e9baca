//! What the link needs to know about one ELF object.

use std::mem::offset_of;

use anyhow::{Context, Result};
use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian, ReadRef};

type Header = FileHeader64<LittleEndian>;
type Section = SectionHeader64<LittleEndian>;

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

/// Bytes to write at an offset into the object.
pub struct Edit {
    pub offset: usize,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct ObjectFile<'data> {
    pub machine: elf::Machine,
    pub defined_symbols: Vec<&'data [u8]>,
    pub needs_cxx_library: bool,
    /// What makes a stack map section, as `llc` writes it, survive the link. Empty if it has none.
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
        for (index, section) in sections.enumerate() {
            if sections.section_name(LittleEndian, section)? == b".llvm_stackmaps" {
                let table = usize::try_from(header.e_shoff(LittleEndian))?;
                let offset = table + index.0 * size_of::<Section>();
                object.stack_map_edits.extend(retain(section, offset));
            }
        }
        let symbols = sections.symbols(LittleEndian, data, elf::SHT_SYMTAB)?;
        for symbol in symbols.iter().filter(|symbol| !symbol.is_local()) {
            let name = symbols.symbol_name(LittleEndian, symbol).context("a symbol has no name")?;
            if symbol.is_undefined(LittleEndian) {
                object.needs_cxx_library |= CXX_PREFIXES.iter().any(|p| name.starts_with(p));
            } else {
                object.defined_symbols.push(name);
            }
        }
        Ok(Some(object))
    }
}

/// As written, the section is dropped by `--gc-sections`, and needs text relocations in a PIE.
/// Without its dot, it joins the maps of `rootle cc` between `__start_` and `__stop_` symbols.
fn retain(section: &Section, offset: usize) -> [Edit; 3] {
    let name = section.sh_name(LittleEndian) + 1;
    let flags = section.sh_flags(LittleEndian) | elf::SHF_WRITE | elf::SHF_GNU_RETAIN;
    [
        Edit { offset: offset + offset_of!(Section, sh_name), bytes: name.to_le_bytes().into() },
        Edit {
            offset: offset + offset_of!(Section, sh_flags),
            bytes: flags.0.to_le_bytes().into(),
        },
        // GNU ld honours the retain flag only under this ABI.
        Edit { offset: offset_of!(elf::Ident, os_abi), bytes: vec![elf::ELFOSABI_GNU.0] },
    ]
}
