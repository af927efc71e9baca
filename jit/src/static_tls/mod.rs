//! Writes the offsets of the runtime's thread-local variables into an object's code.
//!
//! They are the same on every thread, and no JIT's linker knows them. This is the psABIs'
//! relaxation from the initial-exec model to the local-exec one.

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod native;

use std::ffi::CString;
use std::mem::offset_of;

use anyhow::{Context, Result};
use object::elf::{self, FileHeader64, Rela64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, SectionIndex, SymbolIndex};
use rootle_contract::stack_maps::MAP_SYMBOL;

use crate::object_file::header_offset;
use crate::runtime;

/// Returns the object with no relocation left that names a thread-local variable, or a stack map
/// that is not there.
pub fn bind(object: &[u8]) -> Result<Vec<u8>> {
    let file = FileHeader64::<LE>::parse(object)?;
    let sections = file.sections(LE, object)?;
    let symbols = sections.symbols(LE, object, elf::SHT_SYMTAB)?;
    let (mut bound, mut known) = (object.to_vec(), Vec::new());
    for (index, table) in sections.enumerate().filter(|it| it.1.sh_type(LE) == elf::SHT_RELA) {
        let code = sections.section(SectionIndex(table.sh_info(LE) as usize))?.sh_offset(LE);
        let mut kept = Vec::new();
        for relocation in table.data_as_array::<Rela64<LE>, _>(LE, object)? {
            let number = relocation.r_sym(LE, false) as usize;
            let symbol = symbols.symbol(SymbolIndex(number)).ok();
            let Some(symbol) = symbol.filter(|symbol| symbol.st_type() == elf::STT_TLS) else {
                // LLVM writes no stack map for a module with no safepoint. The word stays null.
                let lacks_map = symbol.is_some_and(|symbol| {
                    symbol.is_undefined(LE)
                        && symbols.symbol_name(LE, symbol) == Ok(MAP_SYMBOL.as_bytes())
                });
                kept.extend((!lacks_map).then_some(*relocation));
                continue;
            };
            let name = symbols.symbol_name(LE, symbol)?;
            if !known.iter().any(|&(other, _)| other == number) {
                known.extend(offset_of_variable(name).map(|offset| (number, offset)));
            }
            let place = (code + relocation.r_offset.get(LE)) as usize;
            let offset = known.iter().find(|&&(other, _)| other == number);
            offset
                .and_then(|&(_, offset)| native::relax(&mut bound, place, relocation, offset))
                .with_context(|| {
                    format!(
                        "the JIT cannot link this use of the thread-local variable `{}`: \
                         name it in the IR, and not in assembly",
                        String::from_utf8_lossy(name)
                    )
                })?;
        }
        let kept = object::bytes_of_slice(&kept);
        bound[table.sh_offset(LE) as usize..][..kept.len()].copy_from_slice(kept);
        let size = header_offset(file, index.0) + offset_of!(SectionHeader64<LE>, sh_size);
        bound[size..][..8].copy_from_slice(&kept.len().to_le_bytes());
    }
    Ok(bound)
}

/// From the thread pointer. Only the runtime's variables are sure to be in static TLS.
fn offset_of_variable(name: &[u8]) -> Option<i64> {
    let name = CString::new(name).ok().filter(|_| name.starts_with(b"rootle_"))?;
    Some(runtime::find_symbol(&name)?.wrapping_sub(native::thread_pointer()) as i64)
}
