//! Reads the objects and archives of a link, and swaps in copies whose stack maps will survive it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use object::read::archive::ArchiveFile;
use object::{archive, elf};
use rustc_hash::{FxHashMap, FxHashSet};

use super::merging::InputFile;
use super::object_file::{Edit, ObjectFile};
use super::output::OutputKind;
use super::wrapping::ALLOCATOR;
use rootle_compiler::Target;

pub struct Inputs {
    /// The user's arguments, with the copies in place of their originals.
    pub arguments: Vec<OsString>,
    pub files: Vec<InputFile>,
    /// Whether any comes from `-flto`.
    pub carry_ir: bool,
    pub needs_cxx_library: bool,
    /// Whether every object is marked as fit for x86-64's shadow stack. `None` if there is none.
    pub have_shadow_stack_mark: Option<bool>,
    /// Whether the user chose a runtime library, so that none is to be added.
    pub names_runtime: bool,
    /// For a static program all of them, and else only an allocator's.
    pub defined_symbols: FxHashSet<Vec<u8>>,
    target: Target,
    kind: OutputKind,
    library_folders: Vec<PathBuf>,
    prefers_archives: bool,
    takes_whole_archives: bool,
    scratch: PathBuf,
    copies: FxHashMap<PathBuf, Option<PathBuf>>,
}

impl Inputs {
    pub fn prepare(
        arguments: &[OsString],
        target: Target,
        kind: OutputKind,
        scratch: &Path,
    ) -> Result<Self> {
        let arguments = join_library_options(arguments);
        let folders = arguments.iter().filter_map(|word| after(word, "-L"));
        let from_environment = std::env::var_os("LIBRARY_PATH").unwrap_or_default();
        let mut inputs = Self {
            arguments: Vec::new(),
            files: Vec::new(),
            carry_ir: false,
            needs_cxx_library: false,
            have_shadow_stack_mark: None,
            names_runtime: false,
            defined_symbols: FxHashSet::default(),
            target,
            kind,
            library_folders: folders
                .map(PathBuf::from)
                .chain(std::env::split_paths(&from_environment))
                .chain([PathBuf::from("/usr/local/lib")])
                .collect(),
            prefers_archives: kind == OutputKind::StaticProgram,
            takes_whole_archives: false,
            scratch: scratch.to_owned(),
            copies: FxHashMap::default(),
        };
        for argument in &arguments {
            if let Some(list) = after(argument, "-Wl,") {
                for word in list.as_bytes().split(|&byte| byte == b',') {
                    inputs.arguments.push("-Xlinker".into());
                    let word = inputs.substitute(OsStr::from_bytes(word))?;
                    inputs.arguments.push(word);
                }
            } else {
                let word = inputs.substitute(argument)?;
                inputs.arguments.push(word);
            }
        }
        Ok(inputs)
    }

    /// What is to be the next argument, in place of `word`.
    fn substitute(&mut self, word: &OsStr) -> Result<OsString> {
        match word.as_bytes() {
            b"-Bstatic" | b"-dn" => self.prefers_archives = true,
            b"-Bdynamic" | b"-dy" => self.prefers_archives = false,
            b"--whole-archive" | b"-whole-archive" => self.takes_whole_archives = true,
            b"--no-whole-archive" | b"-no-whole-archive" => self.takes_whole_archives = false,
            _ => {}
        }
        let path = match after(word, "-l") {
            Some(name) => self.find_library(name),
            None => Some(PathBuf::from(word)).filter(|path| path.is_file()),
        };
        let Some(path) = path else {
            return Ok(word.to_owned());
        };
        if path.file_stem().is_some_and(|stem| stem == "librootle") {
            self.names_runtime = true;
            return Ok(word.to_owned());
        }
        if !self.copies.contains_key(&path) {
            let copy =
                self.read(&path).with_context(|| format!("cannot link {}", path.display()))?;
            self.copies.insert(path.clone(), copy);
        }
        let copy = self.copies[&path].clone();
        if path.extension().is_none_or(|extension| extension != "so") {
            let (argument, is_whole) = (self.arguments.len(), self.takes_whole_archives);
            self.files.push(InputFile { argument, path: copy.clone().unwrap_or(path), is_whole });
        }
        Ok(copy.map_or_else(|| word.to_owned(), OsString::from))
    }

    /// The system's own folders are not searched: their libraries hold no managed code.
    fn find_library(&self, name: &OsStr) -> Option<PathBuf> {
        let file = |suffix: &str| OsString::from_iter([OsStr::new("lib"), name, suffix.as_ref()]);
        let names = match after(name, ":") {
            Some(exact) => vec![exact.to_owned()],
            None if self.prefers_archives => vec![file(".a")],
            None => vec![file(".so"), file(".a")],
        };
        let folders = self.library_folders.iter();
        let mut paths = folders.flat_map(|folder| names.iter().map(|name| folder.join(name)));
        paths.find(|path| path.is_file())
    }

    /// Returns the path of a corrected copy, if the file needs one.
    fn read(&mut self, path: &Path) -> Result<Option<PathBuf>> {
        if path.extension().is_some_and(|extension| extension == "so") {
            return Ok(None);
        }
        let mut data = fs::read(path)?;
        let is_archive =
            data.starts_with(&archive::MAGIC) || data.starts_with(&archive::THIN_MAGIC);
        let edits =
            if is_archive { self.read_archive(path, &data)? } else { self.read_object(&data)? };
        if edits.is_empty() {
            return Ok(None);
        }
        for (offset, bytes) in edits {
            data[offset..][..bytes.len()].copy_from_slice(&bytes);
        }
        // The name stays, for the linker's messages.
        let folder = self.scratch.join(self.copies.len().to_string());
        let copy = folder.join(path.file_name().context("it has no name")?);
        fs::create_dir(folder)?;
        fs::write(&copy, data)?;
        Ok(Some(copy))
    }

    fn read_archive(&mut self, path: &Path, data: &[u8]) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        for member in ArchiveFile::parse(data)?.members() {
            let member = member?;
            if member.is_thin() {
                let object =
                    fs::read(path.with_file_name("").join(OsStr::from_bytes(member.name())))?;
                ensure!(
                    self.read_object(&object)?.is_empty(),
                    "it is a thin archive, and the linker may drop the stack maps of its members: \
                     make an ordinary archive, or give the objects themselves"
                );
                continue;
            }
            let start = usize::try_from(member.file_range().0)?;
            // Members are aligned to two bytes, and the ELF reader needs eight.
            let object = member.data(data)?.to_vec();
            edits.extend(
                self.read_object(&object)?
                    .into_iter()
                    .map(|(offset, bytes)| (start + offset, bytes)),
            );
        }
        Ok(edits)
    }

    fn read_object(&mut self, data: &[u8]) -> Result<Vec<Edit>> {
        let Some(object) = ObjectFile::parse(data)? else {
            return Ok(Vec::new());
        };
        let machine = match self.target {
            Target::X86_64 => elf::EM_X86_64,
            Target::Aarch64 => elf::EM_AARCH64,
        };
        ensure!(
            object.machine == machine,
            "it was compiled for another architecture than {}",
            self.target.gnu_triple()
        );
        self.carry_ir |= object.carries_ir;
        self.needs_cxx_library |= object.needs_cxx_library;
        *self.have_shadow_stack_mark.get_or_insert(true) &= object.has_shadow_stack_mark;
        let is_static = self.kind == OutputKind::StaticProgram;
        let names =
            object.defined_symbols.iter().filter(|name| is_static || ALLOCATOR.contains(name));
        self.defined_symbols.extend(names.map(|name| name.to_vec()));
        Ok(object.stack_map_edits)
    }
}

/// Turns `-L dir` into `-Ldir`, and `-l name` into `-lname`.
fn join_library_options(arguments: &[OsString]) -> Vec<OsString> {
    let mut joined: Vec<OsString> = Vec::new();
    for argument in arguments {
        match joined.last_mut() {
            Some(option) if option == "-L" || option == "-l" => option.push(argument),
            _ => joined.push(argument.clone()),
        }
    }
    joined
}

fn after<'word>(word: &'word OsStr, prefix: &str) -> Option<&'word OsStr> {
    let rest = word.as_bytes().strip_prefix(prefix.as_bytes())?;
    Some(OsStr::from_bytes(rest))
}
