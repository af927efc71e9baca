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
use rootle_contract::stack_maps::SECTION_NAMES;
use rootle_stackmap::format::TableEntry;

use super::frame_tables;
use super::module::Module;

type Outcome = Result<RootTables, Box<dyn Error>>;

/// What a module's file says of its frames' roots.
#[derive(Default)]
pub struct RootTables {
    /// The addresses of its stack map sections.
    pub stack_maps: Vec<Range<usize>>,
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
    let stack_maps = sections.iter().filter(|section| {
        let name = names
            .get(section.sh_name(LittleEndian) as usize..)
            .and_then(|rest| CStr::from_bytes_until_nul(rest).ok());
        name.is_some_and(|name| {
            SECTION_NAMES.iter().any(|known| known.as_bytes() == name.to_bytes())
        }) && section.sh_size(LittleEndian) != 0
    });
    let stack_maps = stack_maps
        .map(|section| {
            let start = module.bias.wrapping_add(section.sh_addr(LittleEndian) as usize);
            let end = start.wrapping_add(section.sh_size(LittleEndian) as usize);
            let is_mapped =
                section.sh_addr(LittleEndian) != 0 && module.holds(start) && module.holds(end - 1);
            if is_mapped { Ok(start..end) } else { Err("its stack maps are not loaded".into()) }
        })
        .collect::<Result<_, Box<dyn Error>>>()?;
    let frame_tables = match uses_runtime {
        true => frame_tables::read(module, &opened, file, &header.sections(LittleEndian, file)?)?,
        false => Vec::new(),
    };
    Ok(RootTables { stack_maps, frame_tables })
}
