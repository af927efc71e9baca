//! For `-flto`: finds the objects of a link that carry IR, and puts one object in their place.
//!
//! Every name stays global, so the linker never asks an archive again for a member that was merged.
//! One that is overlooked here is linked as the machine code that it also holds.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectKind, ObjectSymbol, archive};
use rustc_hash::{FxHashMap, FxHashSet};

use super::wrapping::ALLOCATOR;
use crate::carried_ir::CarriedIr;

/// Compiles modules as one, into an object.
pub type Merge<'a> = &'a dyn Fn(&[CarriedIr]) -> Result<Vec<u8>>;

/// An object or archive among the linker's arguments.
pub struct InputFile {
    pub argument: usize,
    pub path: PathBuf,
    /// Whether `--whole-archive` is in force.
    pub is_whole: bool,
}

/// An object, or a member of an archive.
struct Unit {
    argument: usize,
    /// Its bytes, if it is in the link whether or not anything needs it.
    forced: Option<Vec<u8>>,
    defined: Vec<Vec<u8>>,
    needed: Vec<Vec<u8>>,
    carried: Option<CarriedIr>,
}

/// Rewrites `arguments`, if `files` hold two modules or more that can be merged.
pub fn merge(
    arguments: &mut Vec<OsString>,
    files: &[InputFile],
    merge: Merge,
    scratch: &Path,
) -> Result<()> {
    // The linker can wrap only a call from one object to another.
    if arguments.iter().any(|word| {
        word.to_string_lossy().trim_start_matches('-').split('=').next() == Some("wrap")
    }) {
        return Ok(());
    }
    let mut units = Vec::new();
    files.iter().try_for_each(|file| read(file, &mut units))?;
    let (mut modules, mut merged) = (Vec::new(), FxHashSet::default());
    for index in linked(&units) {
        merged
            .extend(units[index].carried.take().map(|module| modules.push(module)).map(|()| index));
    }
    let Some(first) =
        merged.iter().map(|&index| units[index].argument).min().filter(|_| modules.len() > 1)
    else {
        return Ok(());
    };
    let object = match merge(&modules) {
        Ok(object) => object,
        Err(error) => {
            eprintln!(
                "rootle: warning: -flto cannot merge the modules, so they are linked apart: {error:#}"
            );
            return Ok(());
        }
    };

    let save = |name: String, bytes: &[u8]| {
        fs::write(scratch.join(&name), bytes).map(|()| OsString::from(scratch.join(name)))
    };
    // An empty archive holds the place of a file, which `-Xlinker` may come before.
    let nothing = save("empty.a".into(), &archive::MAGIC)?;
    let is_taken_apart = |index: &&usize| units[**index].forced.is_some();
    let mut replacements: FxHashMap<usize, Vec<OsString>> = merged
        .iter()
        .filter(is_taken_apart)
        .map(|&index| (units[index].argument, vec![nothing.clone()]))
        .collect();
    for (index, unit) in units.iter().enumerate().filter(|(index, _)| !merged.contains(index)) {
        if let (Some(words), Some(bytes)) = (replacements.get_mut(&unit.argument), &unit.forced) {
            words.push(save(format!("member-{index}.o"), bytes)?);
        }
    }
    let in_front = replacements.entry(first).or_insert_with(|| vec![arguments[first].clone()]);
    in_front.insert(0, save("merged.o".into(), &object)?);
    let words = std::mem::take(arguments).into_iter().enumerate();
    arguments
        .extend(words.flat_map(|(index, word)| replacements.remove(&index).unwrap_or(vec![word])));
    Ok(())
}

fn read(file: &InputFile, units: &mut Vec<Unit>) -> Result<()> {
    let data = fs::read(&file.path)?;
    if !data.starts_with(&archive::MAGIC) {
        units.extend(Unit::new(file.argument, data, true));
        return Ok(());
    }
    for member in ArchiveFile::parse(&*data)?.members() {
        // Members are aligned to two bytes, and the ELF reader needs eight.
        units.extend(Unit::new(file.argument, member?.data(&*data)?.to_vec(), file.is_whole));
    }
    Ok(())
}

impl Unit {
    fn new(argument: usize, bytes: Vec<u8>, is_forced: bool) -> Option<Self> {
        let object =
            object::File::parse(&*bytes).ok().filter(|it| it.kind() == ObjectKind::Relocatable)?;
        let names = |wanted: fn(&object::Symbol) -> bool| -> Vec<Vec<u8>> {
            let symbols = object.symbols().filter(|symbol| !symbol.is_local() && wanted(symbol));
            symbols.filter_map(|symbol| Some(symbol.name_bytes().ok()?.to_vec())).collect()
        };
        let defined = names(|symbol| !symbol.is_undefined());
        let needed = names(|symbol| symbol.is_undefined() && !symbol.is_weak());
        // Calls of a program's own allocator are wrapped.
        let is_allocator = defined.iter().any(|name| ALLOCATOR.contains(&name.as_slice()));
        let carried = CarriedIr::of(&object).filter(|_| !is_allocator);
        Some(Self { argument, forced: is_forced.then_some(bytes), defined, needed, carried })
    }
}

/// The units that the link will hold, in order: those that are forced, and for each name that they
/// lack the first member to define it.
fn linked(units: &[Unit]) -> Vec<usize> {
    let mut providers = FxHashMap::default();
    let (forced, members): (Vec<_>, Vec<_>) =
        (0..units.len()).partition(|&it| units[it].forced.is_some());
    for &index in forced.iter().chain(&members) {
        units[index]
            .defined
            .iter()
            .for_each(|name| _ = providers.entry(&name[..]).or_insert(index));
    }
    let mut pending = forced;
    pending.extend(providers.get(&b"main"[..]));
    let (mut is_linked, mut defined) = (vec![false; units.len()], FxHashSet::default());
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut is_linked[index], true) {
            defined.extend(&units[index].defined);
            let lacking = units[index].needed.iter().filter(|name| !defined.contains(name));
            pending.extend(lacking.filter_map(|name| providers.get(&name[..])));
        }
    }
    (0..units.len()).filter(|&index| is_linked[index]).collect()
}
