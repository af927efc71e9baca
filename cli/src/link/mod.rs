//! Links objects with the runtime, through the system's linker driver.

mod frame_tables;
mod inputs;
mod jit;
mod merging;
mod object_file;
mod output;
mod runtime;
mod shadow_stack_mark;
mod wrapping;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::inputs::Inputs;
use self::output::OutputKind;
pub use self::runtime::{Library, include_directory};
use crate::prelink;
use crate::tools::tool_name;
use rootle_compiler::Target;

/// The runtime's symbols. A program exports them, so that the managed libraries it loads use its
/// runtime and not a second one.
const EXPORTED_SYMBOLS: [&str; 2] = ["rootle_*", "__llvm_mem*_unordered_atomic_*"];

const SYSTEM_LIBRARIES: [&str; 3] = ["-lpthread", "-ldl", "-lm"];

/// One link, as the user asked for it.
pub struct LinkJob<'a> {
    pub target: Target,
    pub output: PathBuf,
    /// Objects, libraries and linker flags (`-l`, `-L`, `-Wl,`, `-shared`, `-static`, `-pie`,
    /// `-fuse-ld=` ...), in the user's order.
    pub arguments: Vec<OsString>,
    /// Whether a C++ source was among the inputs.
    pub cxx: bool,
    /// What to do with the objects that carry IR, unless they are to be linked as they are.
    pub merge: Option<merging::Merge<'a>>,
    /// Whether to print the commands run.
    pub verbose: bool,
}

/// Links `job` with the runtime.
pub fn link(job: &LinkJob) -> Result<()> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let kind = OutputKind::requested_by(&job.arguments);
    let mut inputs = Inputs::prepare(&job.arguments, job.target, kind, scratch.path())?;
    if let Some(merge) = job.merge.filter(|_| inputs.carry_ir && kind != OutputKind::Relocatable) {
        merging::merge(&mut inputs.arguments, &inputs.files, merge, scratch.path())?;
    }

    let driver = driver_name(job.target, job.cxx || inputs.needs_cxx_library);
    let mut command = Command::new(&driver);
    command.arg("-o").arg(&job.output).args(&inputs.arguments);
    if kind != OutputKind::Relocatable {
        command.args(jit::flags(job, kind)?);
        if !inputs.names_runtime {
            command.args(runtime_flags(job.target, kind, &driver, &inputs, scratch.path())?);
        }
        command.args(kind.flags()).args(SYSTEM_LIBRARIES);
    }
    if job.target != Target::HOST {
        offer_portable_linkers(scratch.path())?;
        command.arg("-B").arg(scratch.path());
    }
    if job.verbose {
        eprintln!("{command:?}");
    }
    let status = command.status().with_context(|| cannot_run(&driver))?;
    ensure!(status.success(), "the link failed");
    Ok(())
}

/// What `rootle flags --libs` prints.
pub fn library_flags(library: PathBuf) -> Vec<OsString> {
    let mut flags = vec![library.into()];
    flags.push("-Wl,--eh-frame-hdr".into());
    flags.extend(EXPORTED_SYMBOLS.map(|glob| format!("-Wl,--export-dynamic-symbol={glob}").into()));
    flags.extend(SYSTEM_LIBRARIES.map(OsString::from));
    flags
}

/// lld and mold link for any target, but a cross gcc seeks them on the path only under its own prefix.
fn offer_portable_linkers(folder: &Path) -> Result<()> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    for name in ["ld.lld", "ld.mold"] {
        if let Some(linker) =
            std::env::split_paths(&path).map(|it| it.join(name)).find(|it| it.is_file())
        {
            std::os::unix::fs::symlink(std::path::absolute(linker)?, folder.join(name))?;
        }
    }
    Ok(())
}

fn cannot_run(driver: &str) -> String {
    format!("cannot run `{driver}`, which links the program: install it, or put it on the PATH")
}

fn driver_name(target: Target, cxx: bool) -> String {
    let names = if target == Target::HOST { ["cc", "c++"] } else { ["gcc", "g++"] };
    tool_name(target, names[usize::from(cxx)])
}

fn runtime_flags(
    target: Target,
    kind: OutputKind,
    driver: &str,
    inputs: &Inputs,
    scratch: &Path,
) -> Result<Vec<OsString>> {
    if kind == OutputKind::SharedLibrary {
        let library = Library::Shared.find(target)?;
        let folder = library.parent().context("the runtime has no folder")?;
        let search_path = linker_option("-rpath", folder);
        return Ok([library.clone().into()].into_iter().chain(search_path).collect());
    }

    let mut library = prelink::find_or_make(&Library::Static.find(target)?, target, scratch)?;
    if inputs.have_shadow_stack_mark == Some(true) {
        library = shadow_stack_mark::marked_copy(&library, &tool_name(target, "objcopy"), scratch)?;
    }
    let mut flags = Vec::new();
    if kind == OutputKind::StaticProgram {
        flags.extend(wrapping::flags(&library, driver, &inputs.defined_symbols)?);
    } else {
        // gold takes globs in a dynamic list, but not in --export-dynamic-symbol.
        let list = scratch.join("exports");
        let names = [EXPORTED_SYMBOLS, frame_tables::EXPORTED_SYMBOLS].concat();
        std::fs::write(&list, format!("{{ {}; }};\n", names.join("; ")))?;
        flags.extend(linker_option("--dynamic-list", &list));
        flags.extend(wrapping::own_allocator_flags(&inputs.defined_symbols));
    }
    flags.extend(["-Wl,--undefined=rootle_init".into(), library.into()]);
    Ok(flags)
}

/// Unlike `-Wl,`, this does not split the path at commas.
fn linker_option(option: &str, path: &Path) -> [OsString; 4] {
    ["-Xlinker".into(), option.into(), "-Xlinker".into(), path.into()]
}
