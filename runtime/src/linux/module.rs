//! One module that the dynamic loader has mapped, read from its own tables.

use std::ffi::{CStr, c_int};
use std::iter::successors;
use std::ops::Range;
use std::path::Path;
use std::ptr::with_exposed_provenance;
use std::slice;

use libc::{Elf64_Phdr, Elf64_Sym, PF_W, PT_DYNAMIC, PT_GNU_RELRO, PT_INTERP, PT_LOAD, PT_TLS};
use object::{LittleEndian, elf};

/// The relocations that put a function's address in a word. The last may be lazy.
#[cfg(target_arch = "x86_64")]
const ADDRESS_RELOCATIONS: [u32; 3] =
    [elf::R_X86_64_64.0, elf::R_X86_64_GLOB_DAT.0, elf::R_X86_64_JUMP_SLOT.0];
#[cfg(target_arch = "aarch64")]
const ADDRESS_RELOCATIONS: [u32; 3] =
    [elf::R_AARCH64_ABS64.0, elf::R_AARCH64_GLOB_DAT.0, elf::R_AARCH64_JUMP_SLOT.0];

/// Tags of the dynamic section, from the ELF gABI; the last three are GNU's.
const DT_NULL: i64 = 0;
const DT_PLTRELSZ: i64 = 2;
const DT_STRTAB: i64 = 5;
const DT_SYMTAB: i64 = 6;
const DT_RELA: i64 = 7;
const DT_RELASZ: i64 = 8;
const DT_JMPREL: i64 = 23;
const DT_VERSYM: i64 = 0x6fff_fff0;
const DT_VERNEED: i64 = 0x6fff_fffe;
const DT_RELACOUNT: i64 = 0x6fff_fff9;

#[repr(C)]
struct Relocation {
    offset: usize,
    kind: u32,
    symbol: u32,
    addend: isize,
}

#[derive(Clone, Copy)]
pub struct Module<'loaded> {
    pub bias: usize,
    /// Empty for the program.
    pub path: &'loaded Path,
    pub segments: &'loaded [Elf64_Phdr],
    /// The calling thread's copy of its thread-local variables, or 0.
    pub thread_locals: usize,
}

/// A word that the loader fills with the address of another module's function.
pub struct Import<'loaded> {
    pub name: &'loaded [u8],
    pub address: usize,
    pub may_be_lazy: bool,
    symbol: usize,
}

/// Whether a module that has been relocated lies around `address`. It takes no lock.
pub fn is_in_module(address: usize) -> bool {
    unsafe extern "C" {
        fn _dl_find_object(address: usize, result: *mut [u64; 12]) -> c_int;
    }
    // SAFETY: the result has the size of glibc's `struct dl_find_object`.
    unsafe { _dl_find_object(address, &mut [0; 12]) == 0 }
}

impl<'loaded> Module<'loaded> {
    /// From the start of the first segment to the end of the last.
    pub fn extent(&self) -> Range<usize> {
        let loads = self.loads().map(|segment| self.addresses(segment));
        loads.reduce(|all, next| all.start..next.end).unwrap_or(0..0)
    }

    pub fn holds(&self, address: usize) -> bool {
        self.loads().any(|segment| self.addresses(segment).contains(&address))
    }

    /// Its path, or words for the program.
    pub fn name(&self) -> String {
        match self.path.as_os_str().is_empty() {
            true => "the program".into(),
            false => self.path.display().to_string(),
        }
    }

    pub fn has_interpreter(&self) -> bool {
        self.segment(PT_INTERP).is_some()
    }

    pub fn is_vdso(&self) -> bool {
        // SAFETY: it only reads the auxiliary vector.
        self.holds(unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) } as usize)
    }

    /// `dlopen` lists a module before it relocates it, and makes it findable after.
    pub fn is_relocated(&self) -> bool {
        is_in_module(self.extent().start)
    }

    /// Where `address` is among the calling thread's copies of its thread-local variables.
    pub fn thread_local_offset(&self, address: usize) -> Option<usize> {
        let offset = address.wrapping_sub(self.thread_locals);
        (self.thread_locals != 0 && offset < self.segment(PT_TLS)?.len()).then_some(offset)
    }

    /// The pages that the loader made read-only after relocating them.
    pub fn sealed_pages(&self) -> Range<usize> {
        let page = !(rustix::param::page_size() - 1);
        self.segment(PT_GNU_RELRO).map_or(0..0, |sealed| sealed.start & page..sealed.end & page)
    }

    pub fn imports(&self) -> impl Iterator<Item = Import<'loaded>> {
        let (symbols, strings) = (self.table(DT_SYMTAB), self.table(DT_STRTAB));
        // Relative relocations name no symbol, and are the most by far.
        let eager = self.relocations(DT_RELA, DT_RELASZ).iter().skip(self.dynamic(DT_RELACOUNT));
        eager.chain(self.relocations(DT_JMPREL, DT_PLTRELSZ)).filter_map(move |relocation| {
            if !ADDRESS_RELOCATIONS.contains(&relocation.kind) || relocation.symbol == 0 {
                return None;
            }
            let address = self.bias + relocation.offset;
            // SAFETY: the loader has followed these same indices and offsets.
            let symbol = unsafe {
                &*with_exposed_provenance::<Elf64_Sym>(symbols).add(relocation.symbol as usize)
            };
            (symbol.st_shndx == 0 && self.is_data_word(address)).then(|| Import {
                // SAFETY: as above.
                name: unsafe {
                    CStr::from_ptr(with_exposed_provenance(strings + symbol.st_name as usize))
                }
                .to_bytes(),
                address,
                symbol: relocation.symbol as usize,
                may_be_lazy: relocation.kind == ADDRESS_RELOCATIONS[2],
            })
        })
    }

    /// The version that an import asks for, if any.
    pub fn version_of(&self, import: &Import) -> Option<&'loaded CStr> {
        const HIDDEN: u16 = 0x8000;
        if self.dynamic(DT_VERSYM) == 0 || self.dynamic(DT_VERNEED) == 0 {
            return None;
        }
        let next = |at: usize, distance: u32| (distance != 0).then(|| at + distance as usize);
        // SAFETY: the loader has followed these same tables.
        unsafe {
            let wanted =
                with_exposed_provenance::<u16>(self.table(DT_VERSYM)).add(import.symbol).read()
                    & !HIDDEN;
            let file = |at| &*with_exposed_provenance::<elf::Verneed<LittleEndian>>(at);
            let version = |at| &*with_exposed_provenance::<elf::Vernaux<LittleEndian>>(at);
            let found = successors(Some(self.table(DT_VERNEED)), |&at| {
                next(at, file(at).vn_next.get(LittleEndian))
            })
            .flat_map(|at| {
                successors(next(at, file(at).vn_aux.get(LittleEndian)), |&at| {
                    next(at, version(at).vna_next.get(LittleEndian))
                })
            })
            .find(|&at| version(at).vna_other.get(LittleEndian).0 & !HIDDEN == wanted)?;
            let name = self.table(DT_STRTAB) + version(found).vna_name.get(LittleEndian) as usize;
            Some(CStr::from_ptr(with_exposed_provenance(name)))
        }
    }

    /// The segments that hold its variables.
    pub fn data(&self) -> impl Iterator<Item = Range<usize>> {
        let writable = self.loads().filter(|segment| segment.p_flags & PF_W != 0);
        writable.map(|segment| self.addresses(segment))
    }

    fn is_data_word(&self, address: usize) -> bool {
        address.is_multiple_of(8) && self.data().any(|segment| segment.contains(&address))
    }

    fn relocations(&self, table: i64, size: i64) -> &'loaded [Relocation] {
        match self.dynamic(size) / size_of::<Relocation>() {
            0 => &[],
            // SAFETY: the dynamic section gives the table's address and size.
            count => unsafe {
                slice::from_raw_parts(with_exposed_provenance(self.table(table)), count)
            },
        }
    }

    /// glibc adds the bias to these entries, unless the dynamic section is read-only.
    fn table(&self, tag: i64) -> usize {
        let address = self.dynamic(tag);
        if self.holds(address) { address } else { address.wrapping_add(self.bias) }
    }

    /// Zero if the tag is absent.
    fn dynamic(&self, wanted: i64) -> usize {
        let Some(section) = self.segment(PT_DYNAMIC) else { return 0 };
        // SAFETY: the segment is mapped, and is an array of tags and values.
        let entries: &[[i64; 2]] = unsafe {
            slice::from_raw_parts(with_exposed_provenance(section.start), section.len() / 16)
        };
        let mut entries = entries.iter().take_while(|[tag, _]| *tag != DT_NULL);
        entries.find(|[tag, _]| *tag == wanted).map_or(0, |[_, value]| *value as usize)
    }

    fn segment(&self, kind: u32) -> Option<Range<usize>> {
        self.segments
            .iter()
            .find(|segment| segment.p_type == kind)
            .map(|segment| self.addresses(segment))
    }

    fn loads(&self) -> impl Iterator<Item = &'loaded Elf64_Phdr> {
        self.segments.iter().filter(|segment| segment.p_type == PT_LOAD)
    }

    fn addresses(&self, segment: &Elf64_Phdr) -> Range<usize> {
        let start = self.bias.wrapping_add(segment.p_vaddr as usize);
        start..start + segment.p_memsz as usize
    }
}
