//! The IR that an object from `-flto` carries beside its machine code.
//!
//! Such an object is an ordinary one to `ar` and to any linker, which drops the extra section.

use std::ffi::OsString;
use std::hash::BuildHasher;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection, ObjectSymbol, SectionKind};
use rootle_compiler::{CodeModel, Options};
use serde::{Deserialize, Serialize};

use crate::tools::tool_name;

/// It holds a line of JSON, and then the IR.
pub const SECTION: &str = ".rootle.ir";

/// A module as its frontend wrote it.
pub struct CarriedIr {
    pub label: Label,
    pub ir: Vec<u8>,
}

/// What was asked for when the module was compiled, and must hold for a program that it is part of.
#[derive(Serialize, Deserialize)]
pub struct Label {
    pub name: String,
    pub cpu: String,
    level: char,
    frame_pointers: bool,
    branch_protection: String,
    is_medium: bool,
    ambiguous_words: bool,
    /// Of the object. A tool such as `ld -r` may have made it into more than the IR says.
    fingerprint: u64,
}

/// Adds `ir`, which was compiled with `options`, to its `object`.
pub fn add(object: &Path, name: &str, ir: &[u8], options: &Options) -> Result<()> {
    // Configuration scripts try flags with `-o /dev/null`.
    if !object.is_file() {
        return Ok(());
    }
    let label = Label {
        name: name.to_owned(),
        cpu: options.cpu.clone(),
        level: options.level,
        frame_pointers: options.frame_pointers,
        branch_protection: options.branch_protection.clone(),
        is_medium: options.code_model == CodeModel::Medium,
        ambiguous_words: options.ambiguous_words,
        fingerprint: fingerprint(&object::File::parse(&*std::fs::read(object)?)?),
    };
    let contents = tempfile::NamedTempFile::new().context("cannot create a temporary file")?;
    std::fs::write(&contents, [&serde_json::to_vec(&label)?, &b"\n"[..], ir].concat())?;
    let mut addition = OsString::from(format!("--add-section={SECTION}="));
    addition.push(contents.path());
    let tool = tool_name(options.target, "objcopy");
    let mut objcopy = Command::new(&tool);
    objcopy.arg(addition).arg(format!("--set-section-flags={SECTION}=contents,readonly,exclude"));
    let status = objcopy.arg("--").arg(object).status();
    let status = status
        .with_context(|| format!("`-flto` needs {tool}: install it, or build without the flag"))?;
    ensure!(status.success(), "cannot add the IR to {}", object.display());
    Ok(())
}

impl CarriedIr {
    /// The IR of `object`, if it carries any that still stands for all its code.
    pub fn of(object: &object::File) -> Option<Self> {
        let contents = object.section_by_name(SECTION)?.data().ok()?;
        let (label, ir) = contents.split_at(contents.iter().position(|&byte| byte == b'\n')? + 1);
        let label: Label = serde_json::from_slice(label).ok()?;
        (label.fingerprint == fingerprint(object)).then(|| Self { label, ir: ir.to_vec() })
    }
}

/// The options for compiling `modules` as one, in a link that has `options`.
pub fn joint_options(modules: &[CarriedIr], mut options: Options) -> Options {
    let labels = || modules.iter().map(|module| &module.label);
    let levels = labels().map(|label| label.level);
    options.level = levels.max_by_key(|&level| "1zs23".find(level)).unwrap_or(options.level);
    for label in labels() {
        options.frame_pointers |= label.frame_pointers;
        options.ambiguous_words |= label.ambiguous_words;
        if label.is_medium {
            options.code_model = CodeModel::Medium;
        }
        if options.branch_protection.is_empty() {
            options.branch_protection.clone_from(&label.branch_protection);
        }
    }
    options
}

/// A hash of the object's global names, and of how much code and data it has.
fn fingerprint(object: &object::File) -> u64 {
    let global = object.symbols().filter(ObjectSymbol::is_global);
    let mut names: Vec<_> = global.filter_map(|symbol| symbol.name_bytes().ok()).collect();
    names.sort_unstable();
    let contents =
        object.sections().filter(|it| matches!(it.kind(), SectionKind::Text | SectionKind::Data));
    rustc_hash::FxBuildHasher.hash_one((names, contents.map(|it| it.size()).sum::<u64>()))
}
