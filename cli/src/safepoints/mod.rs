//! The safepoints of an ELF file on disk: its stack maps, joined to its CFI and its names.
//! `rootle check` and `rootle dump` both start here.

mod input;
mod notation;
mod rows;
mod tables;

use anyhow::{Result, ensure};
use object::{Object, ObjectSection, ObjectSegment, SectionKind};
use rootle_stackmap::format::{self, FormatError, Record, Statepoint};
use rootle_stackmap::unwind::Architecture;
use rootle_stackmap::unwind::cfi::CfiError;
use rootle_stackmap::unwind::elf::{DebugInfo, ElfImage, Section, SourceFrame};

pub use self::input::{Input, Part};
pub use self::notation::Notation;
pub use self::rows::Rows;

const DEFAULT_STATEPOINT_ID: u64 = 0xABCD_EF00;

/// An object, a program or a shared library, for either architecture.
pub struct Binary<'a> {
    pub image: ElfImage<'a>,
    pub stack_maps: Vec<Section<'a>>,
    pub eh_frames: Vec<Section<'a>>,
    pub names: DebugInfo,
    /// The sections of code, by address. An object may have one for each function.
    code: Vec<(u64, &'a [u8])>,
}

/// One function's entry in a stack map.
pub struct Function<'a> {
    pub entry: format::Function<'a>,
    /// Where its map begins in the section.
    pub map_offset: usize,
}

/// One record, placed in the code.
pub struct Safepoint<'a> {
    /// For a statepoint, the return address.
    pub address: u64,
    pub record: Record<'a>,
    /// `None` for the record of a `stackmap` or a `patchpoint`.
    pub statepoint: Option<Statepoint<'a>>,
}

impl<'a> Binary<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let image = ElfImage::parse(bytes)?;
        let sections = image.file().sections().filter_map(|section| section.file_range());
        let segments = image.file().segments().map(|segment| segment.file_range());
        let ends = sections.chain(segments).map(|(start, size)| start.saturating_add(size));
        let needed = ends.max().unwrap_or(0);
        ensure!(
            needed <= bytes.len() as u64,
            "a truncated ELF file: its headers describe {needed} bytes, and it has {}",
            bytes.len()
        );
        ensure!(
            image.file().sections().next().is_some(),
            "an ELF file without section headers, so its stack maps cannot be found"
        );
        let code = image.file().sections().filter(|it| it.kind() == SectionKind::Text);
        let placed = |it: object::Section<'a, '_>| {
            Ok((it.address().wrapping_add(image.section_bias(it.index())), it.data()?))
        };
        let mut code = code.map(placed).collect::<Result<Vec<_>>>()?;
        code.sort_by_key(|&(start, bytes)| (start, bytes.len()));
        Ok(Self {
            code,
            stack_maps: image.sections(&format::SECTION_NAMES)?,
            eh_frames: image.sections(&[".eh_frame"])?,
            names: image.debug_info(),
            image,
        })
    }

    pub fn architecture(&self) -> &'static Architecture {
        self.image.architecture()
    }

    pub fn notation(&self) -> Notation {
        Notation(self.architecture())
    }

    /// Every entry of every map, in the order of the file.
    pub fn functions(&self) -> Result<Vec<Function<'_>>, FormatError> {
        let mut functions = Vec::new();
        for map in self.stack_maps.iter().flat_map(|section| format::maps(&section.bytes)) {
            let map = map?;
            functions
                .extend(map.functions().map(|entry| Function { entry, map_offset: map.offset() }));
        }
        Ok(functions)
    }

    pub fn rows(&self) -> Result<Rows<'_>, CfiError> {
        Rows::new(self.architecture(), &self.eh_frames)
    }

    /// The symbol at `address` as the linker spells it.
    pub fn symbol(&self, address: u64) -> Option<&str> {
        self.names.symbol(address)
    }

    /// The demangled name of the function at `address`, or else the address.
    pub fn function_name(&self, address: u64) -> String {
        let outermost = self.names.frames(address).pop();
        outermost.and_then(|frame| frame.function).unwrap_or_else(|| format!("{address:#x}"))
    }

    /// Where an instruction is in the source: inlined functions first.
    pub fn source(&self, instruction: u64) -> Vec<SourceFrame> {
        let mut frames = self.names.frames(instruction);
        frames.retain(|frame| frame.file.is_some());
        frames
    }

    /// The address that the file itself states: in an object, the offset in a section.
    pub fn stated_address(&self, address: u64) -> u64 {
        let section = self.code_at(address).filter(|_| self.image.is_object());
        address - section.map_or(0, |(start, _)| start)
    }

    /// The address and contents of the section of code that holds `address`.
    pub fn code_at(&self, address: u64) -> Option<(u64, &'a [u8])> {
        let before = &self.code[..self.code.partition_point(|&(start, _)| start <= address)];
        before.last().copied().filter(|(start, bytes)| address - start < bytes.len() as u64)
    }

    /// Whether a call ends just before this safepoint of `function`.
    pub fn follows_call(&self, function: &Function, safepoint: &Safepoint) -> bool {
        let code = self.code_at(function.entry.address).and_then(|(start, bytes)| {
            bytes[(function.entry.address - start) as usize..]
                .get(..safepoint.record.offset() as usize)
        });
        code.is_some_and(self.architecture().ends_with_call)
    }
}

impl<'a> Function<'a> {
    pub fn safepoints(&self) -> impl Iterator<Item = Safepoint<'a>> + use<'a> {
        let start = self.entry.address;
        let mut previous_offset = None;
        self.entry.records.clone().map(move |record| {
            let is_first = previous_offset.replace(record.offset()) != Some(record.offset());
            Safepoint {
                address: start.wrapping_add(record.offset().into()),
                statepoint: record.statepoint().filter(|_| is_first),
                record,
            }
        })
    }
}

impl Safepoint<'_> {
    /// The address at which to look up CFI and source lines: for a statepoint, inside its call.
    pub fn instruction(&self) -> u64 {
        self.address.wrapping_sub(self.statepoint.is_some().into())
    }

    /// With an ID of the frontend's own, it may be a `stackmap` that only looks like a statepoint.
    pub fn is_surely_statepoint(&self) -> bool {
        self.statepoint.is_some() && self.record.id() == DEFAULT_STATEPOINT_ID
    }
}
