//! One loaded ELF file.

use std::fs::File;
use std::ops::Range;
use std::sync::OnceLock;

use gimli::{BaseAddresses, EhFrameHdr, LittleEndian};
use object::read::elf::{FileHeader, SectionHeader};
use object::{ReadCache, elf::FileHeader64};

use super::Mapping;
use crate::cfi::{CfiError, EhFrame, Fde, FdeIndex};
use crate::{CodeAddress, NATIVE, ReturnAddress, StepError};

pub(crate) struct Module {
    bias: usize,
    segments: Vec<Range<usize>>,
    eh_frame_hdr: Option<Range<usize>>,
    /// Built only if the linker left no sorted table.
    own_index: OnceLock<Result<(Range<usize>, FdeIndex), StepError>>,
}

impl Module {
    /// # Safety
    /// The segments must be mapped whenever the module's CFI is read.
    pub unsafe fn new(
        bias: usize,
        segments: Vec<Range<usize>>,
        eh_frame_hdr: Option<Range<usize>>,
    ) -> Self {
        Self { bias, segments, eh_frame_hdr, own_index: OnceLock::new() }
    }

    /// What the loader added to the addresses in the file.
    pub fn bias(&self) -> usize {
        self.bias
    }

    pub fn holds(&self, address: usize) -> bool {
        self.segments.iter().any(|segment| segment.contains(&address))
    }

    /// From the lowest segment to the highest.
    pub fn addresses(&self) -> Range<usize> {
        self.segments.first().map_or(0, |first| first.start)
            ..self.segments.last().map_or(0, |last| last.end)
    }

    /// The FDE that covers `address`. All its code lies in one segment.
    pub fn fde(&self, address: usize) -> Result<Fde<'_>, StepError> {
        let fde = self.nearest_fde(address)?;
        let code = fde.code().start as usize..fde.code().end as usize;
        let is_mapped = self
            .segments
            .iter()
            .any(|segment| segment.start <= code.start && code.end <= segment.end);
        if is_mapped && code.contains(&address) { Ok(fde) } else { Err(StepError::NoCfi) }
    }

    /// The bytes of the segment that holds a call, as far as the call's end.
    pub fn code_before(&self, address: ReturnAddress) -> Option<&[u8]> {
        let call = CodeAddress::Return(address).for_lookup();
        let segment = self.segments.iter().find(|segment| segment.contains(&call))?;
        self.bytes(segment.start..address.0).ok()
    }

    fn nearest_fde(&self, address: usize) -> Result<Fde<'_>, StepError> {
        let mut section_start = None;
        if let Some(header) = &self.eh_frame_hdr {
            let bases = BaseAddresses::default().set_eh_frame_hdr(header.start as u64);
            let header = EhFrameHdr::new(self.bytes(header.clone())?, LittleEndian)
                .parse(&bases, 8)
                .map_err(CfiError::from)?;
            let start = header.eh_frame_ptr().direct().map_err(CfiError::from)? as usize;
            if let Some(table) = header.table() {
                let entry = table
                    .lookup(address as u64, &bases)
                    .and_then(gimli::Pointer::direct)
                    .map_err(CfiError::from)?;
                return Ok(self
                    .eh_frame(start..usize::MAX)?
                    .fde_at((entry as usize).wrapping_sub(start))?);
            }
            section_start = Some(start);
        }
        let indexed = self.own_index.get_or_init(|| {
            let section = self
                .section_from_file()
                .or(section_start.map(|start| start..usize::MAX))
                .ok_or(StepError::NoEhFrame)?;
            Ok((section.clone(), self.eh_frame(section)?.index()?))
        });
        let (section, index) = indexed.as_ref().map_err(Clone::clone)?;
        self.eh_frame(section.clone())?.find(index, address as u64)?.ok_or(StepError::NoCfi)
    }

    fn eh_frame(&self, section: Range<usize>) -> Result<EhFrame<'_>, StepError> {
        Ok(EhFrame::new(NATIVE, self.bytes(section.clone())?, section.start as u64))
    }

    /// These addresses, as far as the end of their segment.
    fn bytes(&self, addresses: Range<usize>) -> Result<&[u8], StepError> {
        let segment = self
            .segments
            .iter()
            .find(|segment| segment.contains(&addresses.start))
            .ok_or(StepError::NoEhFrame)?;
        let length = addresses.end.min(segment.end).saturating_sub(addresses.start);
        // SAFETY: the bytes lie in one segment, which the caller of `new` keeps mapped.
        Ok(unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance(addresses.start), length)
        })
    }

    /// Section headers are not loaded, so this reads the module's file.
    fn section_from_file(&self) -> Option<Range<usize>> {
        let file = ReadCache::new(
            File::open(Mapping::containing(self.addresses().start)?.readable_path()).ok()?,
        );
        let endian = object::LittleEndian;
        let sections = FileHeader64::<object::LittleEndian>::parse(&file)
            .ok()?
            .sections(endian, &file)
            .ok()?;
        let (_, section) = sections.section_by_name(endian, b".eh_frame")?;
        let start = self.bias.wrapping_add(section.sh_addr(endian) as usize);
        Some(start..start.checked_add(section.sh_size(endian) as usize)?)
    }
}
