//! Finds the module at an address without the dynamic loader's lock, which a stopped thread may hold.

use std::ffi::{c_int, c_void};

use object::LittleEndian;
use object::elf::{FileHeader64, PT_GNU_EH_FRAME, PT_LOAD, ProgramHeader64};
use object::read::elf::{FileHeader, ProgramHeader};

use super::{Mapping, Module};

/// No Linux has smaller pages, so this much is mapped at a module's start.
const SMALLEST_PAGE: usize = 4096;

/// glibc's `struct dl_find_object`, as it is on 64-bit targets.
#[repr(C)]
#[derive(Default)]
struct FoundObject {
    flags: u64,
    map_start: usize,
    map_end: usize,
    /// Its first word is the module's bias.
    link_map: usize,
    eh_frame_hdr: usize,
    reserved: [u64; 7],
}

impl Module {
    /// The module that holds `address`, which must stay loaded while the result is used.
    pub fn containing(address: usize) -> Option<Self> {
        let from_header = |header| {
            // SAFETY: both sources give the readable start of a mapped file.
            unsafe { Self::at(header) }.filter(|module| module.holds(address))
        };
        // The kernel's list is far slower. It serves glibc before 2.35, and code that runs while
        // `dlopen` is still relocating.
        let Some(found) = ask_loader(address) else {
            return from_header(Mapping::containing(address)?.file_start?);
        };
        let header = Some(found.map_start).filter(|start| start.is_multiple_of(SMALLEST_PAGE));
        header.and_then(from_header).or_else(|| Some(Self::without_headers(&found)))
    }

    /// For a module whose program headers are not in its first page, as `patchelf` can leave them.
    fn without_headers(found: &FoundObject) -> Self {
        let eh_frame_hdr = (found.eh_frame_hdr != 0).then_some(found.eh_frame_hdr..found.map_end);
        // SAFETY: the loader's record is readable. CFI leads only to the mapped parts of its range.
        unsafe {
            let whole = std::iter::once(found.map_start..found.map_end).collect();
            Self::new(crate::Slot(found.link_map).read(), whole, eh_frame_hdr)
        }
    }

    /// # Safety
    /// The page at `header` must be readable.
    unsafe fn at(header: usize) -> Option<Self> {
        // SAFETY: the caller's promise.
        let page = unsafe {
            std::slice::from_raw_parts(
                std::ptr::with_exposed_provenance::<u8>(header),
                SMALLEST_PAGE,
            )
        };
        let endian = LittleEndian;
        let segments =
            FileHeader64::<LittleEndian>::parse(page).ok()?.program_headers(endian, page).ok()?;
        let of_type = |kind| segments.iter().filter(move |segment| segment.p_type(endian) == kind);
        let first = of_type(PT_LOAD).next()?;
        let bias = header
            .wrapping_sub(first.p_vaddr(endian).wrapping_sub(first.p_offset(endian)) as usize);
        let addresses = |segment: &ProgramHeader64<LittleEndian>| {
            let start = bias.wrapping_add(segment.p_vaddr(endian) as usize);
            start..start.saturating_add(segment.p_memsz(endian) as usize)
        };
        // SAFETY: the loader mapped the segments that these headers describe.
        Some(unsafe {
            Self::new(
                bias,
                of_type(PT_LOAD).map(addresses).collect(),
                of_type(PT_GNU_EH_FRAME).next().map(addresses),
            )
        })
    }
}

fn ask_loader(address: usize) -> Option<FoundObject> {
    type FindObject = unsafe extern "C" fn(*const c_void, *mut FoundObject) -> c_int;
    let find = crate::native::host::weak_symbol!("_dl_find_object");
    // SAFETY: the address is null or that of the function, which has this type.
    let find = unsafe { std::mem::transmute::<usize, Option<FindObject>>(find) }?;
    let mut found = FoundObject::default();
    // SAFETY: the function only compares the address, and fills in `found`.
    let is_found = unsafe { find(std::ptr::without_provenance(address), &raw mut found) } == 0;
    is_found.then_some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernels_list_leads_to_the_same_cfi_as_the_loaders() {
        for address in [libc::qsort as *const () as usize, ask_loader as *const () as usize] {
            let header = Mapping::containing(address).unwrap().file_start.unwrap();
            // SAFETY: the mapping is readable.
            let module = unsafe { Module::at(header) }.unwrap();
            assert_eq!(module.fde(address).unwrap().code().start, address as u64);
            assert_eq!(module.addresses(), Module::containing(address).unwrap().addresses());
        }
    }
}
