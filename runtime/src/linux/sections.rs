//! Finds a module's stack maps and frame tables in its file, since no program header leads to them.

use std::error::Error;
use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian, ReadCache};
use rootle_contract::ABI_VERSION;
use rootle_contract::stack_maps::SECTION_NAMES;
use rootle_contract::unit::{self, HAS_BARRIERS, UnitSpec};
use rootle_stackmap::format::TableEntry;

use super::frame_tables;
use super::module::Module;

type Outcome = Result<RootTables, Box<dyn Error>>;

/// What a module's file says of its frames' roots.
#[derive(Default)]
pub struct RootTables {
    /// The addresses of its stack map sections.
    pub stack_maps: Vec<Range<usize>>,
    /// The addresses of the maps whose units will say that their code has barriers.
    pub maps_with_barriers: Vec<usize>,
    pub frame_tables: Vec<TableEntry>,
}

/// Frame tables take a search of the symbols, so only a module that `uses_runtime` has them sought.
pub fn root_tables(module: &Module, uses_runtime: bool) -> Outcome {
    if !module.path.as_os_str().is_empty() {
        return read(module, module.path, uses_runtime);
    }
    // The first is the loader itself, if that was run as a command.
    let read = |path| read(module, path, uses_runtime);
    read(Path::new("/proc/self/exe")).or_else(|_| read(program_path()))
}

fn program_path() -> &'static Path {
    // SAFETY: the kernel gives every process this string.
    let path = unsafe {
        CStr::from_ptr(std::ptr::with_exposed_provenance(libc::getauxval(libc::AT_EXECFN) as usize))
    };
    OsStr::from_bytes(path.to_bytes()).as_ref()
}

fn read(module: &Module, path: &Path, uses_runtime: bool) -> Outcome {
    let opened = File::open(path)?;
    let file = &ReadCache::new(&opened);
    let header = FileHeader64::<LittleEndian>::parse(file)?;
    let in_file = object::bytes_of_slice(header.program_headers(LittleEndian, file)?);
    // SAFETY: program headers have no padding.
    let in_memory = unsafe {
        std::slice::from_raw_parts(
            module.segments.as_ptr().cast::<u8>(),
            size_of_val(module.segments),
        )
    };
    if in_file != in_memory {
        return Err("the file has changed since it was loaded".into());
    }
    let sections = header.section_headers(LittleEndian, file)?;
    if sections.is_empty() {
        return Err("it has no section headers".into());
    }
    // One read for all the names.
    let names = sections
        .get(header.shstrndx(LittleEndian, file)? as usize)
        .ok_or("its sections have no names")?;
    let names = names.data(LittleEndian, file)?;
    let named = |wanted: &[&str]| -> Result<Vec<Range<usize>>, Box<dyn Error>> {
        let found = sections.iter().filter(|section| {
            let name = names
                .get(section.sh_name(LittleEndian) as usize..)
                .and_then(|rest| CStr::from_bytes_until_nul(rest).ok());
            name.is_some_and(|name| wanted.iter().any(|it| it.as_bytes() == name.to_bytes()))
                && section.sh_size(LittleEndian) != 0
        });
        let addresses = found.map(|section| {
            let start = module.bias.wrapping_add(section.sh_addr(LittleEndian) as usize);
            let end = start.wrapping_add(section.sh_size(LittleEndian) as usize);
            let is_mapped =
                section.sh_addr(LittleEndian) != 0 && module.holds(start) && module.holds(end - 1);
            if is_mapped { Ok(start..end) } else { Err("its stack maps are not loaded".into()) }
        });
        addresses.collect()
    };
    let stack_maps = named(&SECTION_NAMES)?;
    let units = named(&[unit::SECTION])?.into_iter().flat_map(|section| {
        let first = std::ptr::with_exposed_provenance::<UnitSpec>(section.start);
        // SAFETY: the section is mapped and relocated, and any bytes are a valid `UnitSpec`.
        (0..section.len() / size_of::<UnitSpec>())
            .map(move |index| unsafe { first.add(index).read_unaligned() })
    });
    let with_barriers = units.filter(|it| it.abi == ABI_VERSION && it.flags & HAS_BARRIERS != 0);
    let maps_with_barriers = with_barriers.map(|it| it.stack_map.addr()).collect();
    let frame_tables = match uses_runtime {
        true => frame_tables::read(module, &opened, file, &header.sections(LittleEndian, file)?)?,
        false => Vec::new(),
    };
    Ok(RootTables { stack_maps, maps_with_barriers, frame_tables })
}
