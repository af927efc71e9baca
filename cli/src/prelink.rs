//! Links the Rust code of `librootle.a` into one small object, in which only the C ABI has names.
//!
//! As cargo leaves it, the archive is slow to link and mostly unused. It also shares the standard
//! library, and so the allocator, with a Rust program that links it. A collection would then wait
//! for ever on a lock of that allocator which a stopped thread holds.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use object::elf::{self, FileHeader64, Sym64};
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, ReadCache, ReadRef};
use rootle_compiler::Target;

use crate::tools::tool_name;

/// Rust's library defines it, and it is the only such name that is not mangled.
const RUST_PERSONALITY: &[u8] = b"rust_eh_personality";
/// The names that programs and linkers use begin with one of these.
const EXPORTED: [&str; 4] = ["rootle_", "__rootle_", "__wrap_", "__llvm_mem"];
/// Other names are kept if they hold one of these: a backtrace knows the runtime's frames by them.
const NAMED: [&str; 2] = ["rootle", "4core3ops8function"];

/// The prelinked form of the archive at `path`. An installed one has that form already. For a
/// build tree's it is kept in a folder beside it, or else made in `scratch`.
pub fn find_or_make(path: &Path, target: Target, scratch: &Path) -> Result<PathBuf> {
    let context = || format!("cannot read {}", path.display());
    let modified = |path: &Path| path.metadata()?.modified();
    let (built, kept) =
        (modified(path).with_context(context)?, path.with_file_name("prelinked/librootle.a"));
    if modified(&kept).is_ok_and(|time| time == built) {
        return Ok(kept);
    }
    let file = ReadCache::new(File::open(path).with_context(context)?);
    if exports_to_keep(&file).with_context(context)?.is_none() {
        return Ok(path.to_owned());
    }
    let made = scratch.join("librootle.a");
    fs::write(&made, prelinked(&fs::read(path)?, target)?)?;
    // It appears whole or not at all, so the commands of a parallel build may race here.
    let keep = || -> Result<()> {
        let folder = kept.parent().context("it has a folder")?;
        fs::create_dir_all(folder)?;
        let copy = tempfile::NamedTempFile::new_in(folder)?;
        fs::copy(&made, &copy)?;
        File::set_modified(copy.as_file(), built)?;
        Ok(copy.persist(&kept).map(drop)?)
    };
    Ok(if keep().is_ok() { kept } else { made })
}

/// The contents of [`find_or_make`]'s file.
pub fn read(path: &Path, target: Target) -> Result<Vec<u8>> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    Ok(fs::read(find_or_make(path, target, scratch.path())?)?)
}

/// The archive, prelinked unless it has been already.
pub fn prelinked(archive: &[u8], target: Target) -> Result<Vec<u8>> {
    let Some(exports) = exports_to_keep(archive)? else { return Ok(archive.to_vec()) };
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let file = |name: &str| scratch.path().join(name);
    let run = |tool: &str, arguments: &[String]| {
        let tool = tool_name(target, tool);
        let output = Command::new(&tool).current_dir(&scratch).args(arguments).output();
        let output =
            output.with_context(|| format!("cannot run `{tool}`: install GNU binutils"))?;
        let message = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "cannot prelink the runtime: {}", message.trim_end());
        Ok(())
    };
    let words = |line: &str| line.split(' ').map(str::to_owned).collect::<Vec<_>>();

    fs::write(file("whole.a"), archive)?;
    fs::write(file("script"), include_str!("prelink.ld"))?;
    fs::write(file("exports"), exports.join("\n"))?;
    let roots = exports.iter().map(|name| format!("--undefined={name}")).collect();
    let link =
        "-r --gc-sections --force-group-allocation --strip-debug -T script whole.a -o rootle.o";
    run("ld.bfd", &[roots, words(link)].concat())?;
    run("objcopy", &words("--keep-global-symbols=exports rootle.o"))?;
    // `ld` leaves the imports of the code that it dropped, and makes the weak ones strong.
    let named = NAMED.iter().map(|part| format!("--keep-symbol=*{part}*")).collect();
    run(
        "objcopy",
        &[named, words("--wildcard --strip-unneeded --keep-symbol=$* rootle.o")].concat(),
    )?;
    let object = without_long_names(fs::read(file("rootle.o"))?)?;
    fs::write(file("rootle.o"), object)?;

    // LLVM's code may call builtins that libgcc lacks. A link takes only those that it needs.
    let mut members = words("crsD librootle.a rootle.o");
    for member in ArchiveFile::parse(archive)?.members() {
        let member = member?;
        if member.name().starts_with(b"compiler_builtins-") || !member.name().ends_with(b".rcgu.o")
        {
            let name = format!("builtin-{}.o", members.len());
            fs::write(file(&name), member.data(archive)?)?;
            members.push(name);
        }
    }
    run("ar", &members)?;
    // They never unwind.
    run(
        "objcopy",
        &words(
            "-D --weaken-symbol=rust_eh_personality --strip-debug -R .llvmbc -R .llvmcmd librootle.a",
        ),
    )?;
    Ok(fs::read(file("librootle.a"))?)
}

/// `None` if the archive is prelinked.
fn exports_to_keep<'a>(archive: impl ReadRef<'a>) -> Result<Option<Vec<String>>> {
    let index = ArchiveFile::parse(archive)?.symbols()?.context("it has no index")?;
    let names = index.map(|symbol| Ok(symbol?.name())).collect::<Result<Vec<_>>>()?;
    let is_exported = |name: &&&[u8]| EXPORTED.iter().any(|it| name.starts_with(it.as_bytes()));
    let exports = names.iter().filter(is_exported).map(|name| String::from_utf8_lossy(name).into());
    Ok(names.contains(&RUST_PERSONALITY).then(|| exports.collect()))
}

/// Takes the names from the local symbols of Rust's library and of other crates, and from all
/// constants. Relocations need the symbols themselves, so no tool will strip them.
fn without_long_names(mut object: Vec<u8>) -> Result<Vec<u8>> {
    let sections = FileHeader64::<LE>::parse(&*object)?.sections(LE, &*object)?;
    let symbols = sections.symbols(LE, &*object, elf::SHT_SYMTAB)?;
    let table = sections.section(symbols.section())?.sh_offset(LE) as usize;
    let mut unnamed = Vec::new();
    for (index, symbol) in symbols.enumerate().filter(|(_, symbol)| symbol.is_local()) {
        let name = String::from_utf8_lossy(symbols.symbol_name(LE, symbol)?);
        // AArch64 marks code and data by names that begin with a dollar.
        if !name.starts_with('$') && !NAMED.iter().any(|part| name.contains(part)) {
            unnamed.push(table + index.0 * size_of::<Sym64<LE>>());
        }
    }
    // A symbol begins with the offset of its name.
    unnamed.into_iter().for_each(|symbol| object[symbol..][..size_of::<u32>()].fill(0));
    Ok(object)
}
