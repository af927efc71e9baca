//! Keeps x86-64's shadow-stack mark, which a program gets only if every object in it has the mark.
//!
//! The runtime returns only to its callers, but stable Rust cannot say so. It has no landing pads, so
//! the marks for indirect branches, IBT and AArch64's BTI, are rightly left off.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use object::LittleEndian;
use object::elf::{FileHeader64, SectionHeader64};
use object::read::elf::SectionHeader;

const SECTION: &str = ".note.gnu.property";
const NT_GNU_PROPERTY_TYPE_0: u32 = 5;
const GNU_PROPERTY_X86_FEATURE_1_AND: u32 = 0xC000_0002;
const GNU_PROPERTY_X86_FEATURE_1_SHSTK: u32 = 2;

/// Whether this section of an object holds the mark.
pub fn is_in(section: &SectionHeader64<LittleEndian>, data: &[u8]) -> bool {
    let Ok(Some(notes)) = section.notes(LittleEndian, data) else { return false };
    let notes = notes.map_while(Result::ok);
    let properties = notes.filter_map(|note: object::read::elf::Note<FileHeader64<_>>| {
        note.gnu_properties(LittleEndian)
    });
    properties.flat_map(|list| list.map_while(Result::ok)).any(|property| {
        property.pr_type().0 == GNU_PROPERTY_X86_FEATURE_1_AND
            && property
                .data_u32(LittleEndian)
                .is_ok_and(|bits| bits & GNU_PROPERTY_X86_FEATURE_1_SHSTK != 0)
    })
}

/// A copy of the runtime's `archive`, in `folder`, whose members all have the mark.
pub fn marked_copy(archive: &Path, objcopy: &str, folder: &Path) -> Result<PathBuf> {
    let name = u32::from_le_bytes(*b"GNU\0");
    let note = [
        4,
        16,
        NT_GNU_PROPERTY_TYPE_0,
        name,
        GNU_PROPERTY_X86_FEATURE_1_AND,
        4,
        GNU_PROPERTY_X86_FEATURE_1_SHSTK,
        0,
    ];
    let (note_file, copy) = (folder.join("note"), folder.join("librootle-marked.a"));
    std::fs::write(&note_file, note.map(u32::to_le_bytes).as_flattened())?;
    let mut addition = std::ffi::OsString::from(format!("--add-section={SECTION}="));
    addition.push(&note_file);
    let run = |arguments: &[&std::ffi::OsStr]| {
        let output = Command::new(objcopy)
            .args(arguments)
            .output()
            .with_context(|| format!("cannot run `{objcopy}`"))?;
        ensure!(
            output.status.success(),
            "cannot mark the runtime for shadow stacks: {}",
            String::from_utf8_lossy(&output.stderr).trim_end()
        );
        Ok(())
    };
    let (removal, flags) = (
        format!("--remove-section={SECTION}"),
        format!("--set-section-flags={SECTION}=alloc,load,readonly,contents"),
    );
    run(&[removal.as_ref(), &addition, flags.as_ref(), archive.as_ref(), copy.as_ref()])?;
    // objcopy aligns only the sections that its input has.
    run(&[format!("--set-section-alignment={SECTION}=8").as_ref(), copy.as_ref()])?;
    Ok(copy)
}
