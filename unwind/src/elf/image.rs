//! An ELF file as it would lie in memory.

use std::borrow::Cow;

use object::elf::{R_AARCH64_RELATIVE, R_X86_64_RELATIVE};
use object::{
    Object, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable, Relocation, RelocationFlags,
};
use object::{RelocationKind, RelocationTarget, SectionIndex};

use super::{DebugInfo, ElfError};
use crate::{Architecture, aarch64, x86_64};

/// Where an object's first section is put. Tools take address 0 for code that was discarded.
const OBJECT_BASE: u64 = 0x1_0000;

/// A parsed file. A linked file has the addresses that it states. The sections of an object, which
/// all state 0, are laid out one after another.
pub struct ElfImage<'a> {
    file: object::File<'a>,
    architecture: &'static Architecture,
    /// By section index. Empty for a linked file.
    layout: Vec<u64>,
}

/// A section's contents, with its relocations applied.
#[derive(Clone, Debug)]
pub struct Section<'a> {
    /// Its index in the file.
    pub index: usize,
    /// The address of its first byte.
    pub address: u64,
    /// Its contents. An undefined symbol has address 0.
    pub bytes: Cow<'a, [u8]>,
}

impl<'a> ElfImage<'a> {
    /// Reads the headers.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, ElfError> {
        if !bytes.starts_with(&object::elf::ELFMAG) {
            return Err(ElfError::NotElf);
        }
        let file = object::File::parse(bytes)?;
        let architecture = match file.architecture() {
            object::Architecture::X86_64 if file.is_little_endian() => &x86_64::ARCHITECTURE,
            object::Architecture::Aarch64 if file.is_little_endian() => &aarch64::ARCHITECTURE,
            other => {
                return Err(ElfError::UnsupportedArchitecture(format!(
                    "{other:?} ({:?}-endian)",
                    file.endianness()
                )));
            }
        };
        let mut layout = Vec::new();
        if file.kind() == ObjectKind::Relocatable {
            let mut next = OBJECT_BASE;
            for section in file.sections() {
                layout.resize(section.index().0 + 1, 0);
                // References between debug sections are offsets, so those stay at 0.
                if !section.name_bytes()?.starts_with(b".debug_") {
                    layout[section.index().0] = next;
                    next = next.wrapping_add(section.size()).wrapping_add(16) & !15;
                }
            }
        }
        Ok(Self { file, architecture, layout })
    }

    /// The instruction set.
    pub fn architecture(&self) -> &'static Architecture {
        self.architecture
    }

    /// The file, for whatever else is wanted of it.
    pub fn file(&self) -> &object::File<'a> {
        &self.file
    }

    /// Whether this is an object, not yet linked.
    pub fn is_object(&self) -> bool {
        self.file.kind() == ObjectKind::Relocatable
    }

    /// What this image adds to the addresses that the file states for a section: 0 if it is linked.
    pub fn section_bias(&self, index: SectionIndex) -> u64 {
        self.layout.get(index.0).copied().unwrap_or(0)
    }

    /// The symbol's address in this image.
    pub fn symbol_address(&self, symbol: &object::Symbol<'a, '_>) -> u64 {
        symbol
            .address()
            .wrapping_add(symbol.section_index().map_or(0, |index| self.section_bias(index)))
    }

    /// The code at these addresses, if one section holds it all.
    pub fn code(&self, addresses: std::ops::Range<u64>) -> Option<&'a [u8]> {
        self.file.sections().filter(|section| section.kind() == object::SectionKind::Text).find_map(
            |section| {
                let start = addresses.start.checked_sub(
                    section.address().wrapping_add(self.section_bias(section.index())),
                )?;
                section
                    .data()
                    .ok()?
                    .get(start as usize..)?
                    .get(..addresses.end.checked_sub(addresses.start)? as usize)
            },
        )
    }

    /// Every section with one of these names.
    pub fn sections(&self, names: &[&str]) -> Result<Vec<Section<'a>>, ElfError> {
        let named = self
            .file
            .sections()
            .filter(|section| section.name().is_ok_and(|name| names.contains(&name)));
        named.map(|section| self.relocate(&section)).collect()
    }

    /// Function names and source lines.
    pub fn debug_info(&self) -> DebugInfo {
        DebugInfo::read(self)
    }

    fn relocate(&self, section: &object::Section<'a, '_>) -> Result<Section<'a>, ElfError> {
        let address = section.address().wrapping_add(self.section_bias(section.index()));
        let mut loaded =
            Section { index: section.index().0, address, bytes: section.uncompressed_data()? };
        let bad = |offset| ElfError::BadRelocation {
            section: section.name().unwrap_or_default().into(),
            offset,
        };
        if self.is_object() {
            for (offset, relocation) in section.relocations() {
                self.apply(&mut loaded, offset, &relocation, self.file.symbol_table())
                    .ok_or_else(|| bad(offset))?;
            }
        } else if address != 0 {
            for (place, relocation) in self.file.dynamic_relocations().into_iter().flatten() {
                let offset = place.wrapping_sub(address);
                if offset < section.size() {
                    self.apply(&mut loaded, offset, &relocation, self.file.dynamic_symbol_table())
                        .ok_or_else(|| bad(offset))?;
                }
            }
        }
        Ok(loaded)
    }

    fn apply(
        &self,
        section: &mut Section<'a>,
        offset: u64,
        relocation: &Relocation,
        symbols: Option<object::SymbolTable<'a, '_>>,
    ) -> Option<()> {
        let target = match relocation.target() {
            RelocationTarget::Symbol(index) => {
                self.symbol_address(&symbols?.symbol_by_index(index).ok()?)
            }
            _ => 0,
        };
        let value = target.wrapping_add_signed(relocation.addend());
        let (value, bits) = match (relocation.kind(), relocation.flags()) {
            // Packed relative relocations keep their addend in place, and the load address is 0.
            _ if relocation.has_implicit_addend() => return Some(()),
            (RelocationKind::None, _) => return Some(()),
            (RelocationKind::Absolute, _) => (value, relocation.size()),
            (RelocationKind::Relative | RelocationKind::PltRelative, _) => {
                (value.wrapping_sub(section.address).wrapping_sub(offset), relocation.size())
            }
            (_, RelocationFlags::Elf { r_type: R_X86_64_RELATIVE | R_AARCH64_RELATIVE }) => {
                (value, 64)
            }
            // Debug information also locates thread-local variables, which no caller reads.
            _ if section.address == 0 => return Some(()),
            _ => return None,
        };
        let length = usize::from(bits / 8);
        section
            .bytes
            .to_mut()
            .get_mut(offset as usize..)?
            .get_mut(..length)?
            .copy_from_slice(value.to_le_bytes().get(..length)?);
        Some(())
    }
}
