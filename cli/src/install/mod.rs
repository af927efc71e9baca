//! `rootle install`: puts this command, the runtime, the JIT, their headers, a pkg-config file and a CMake
//! package under a prefix.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::bundle::{JIT_SONAME, SONAME};
use crate::link::{self, Library};
use crate::prelink;
use crate::replace;
use rootle_compiler::Target;

const VERSION: &str = env!("CARGO_PKG_VERSION");

const TEMPLATES: [(&str, &str); 4] = [
    ("lib/pkgconfig/rootle-jit.pc", include_str!("templates/rootle-jit.pc")),
    ("lib/pkgconfig/rootle.pc", include_str!("templates/rootle.pc")),
    ("lib/cmake/rootle/rootle-config.cmake", include_str!("templates/rootle-config.cmake")),
    (
        "lib/cmake/rootle/rootle-config-version.cmake",
        include_str!("templates/rootle-config-version.cmake"),
    ),
];

/// The arguments of `rootle install`.
#[derive(clap::Args)]
pub struct Request {
    /// Where Rootle will be used from
    #[arg(long, default_value = "/usr/local")]
    prefix: PathBuf,
    /// Write the files under this folder instead of /, to make a package
    #[arg(long, value_name = "FOLDER")]
    destdir: Option<PathBuf>,
    /// Also install the runtime that was cross-built for this target
    #[arg(long, value_name = "TRIPLE", value_parser = Target::from_triple)]
    target: Vec<Target>,
}

pub fn run(request: &Request) -> Result<ExitCode> {
    let prefix = std::path::absolute(&request.prefix)?;
    let root = match &request.destdir {
        Some(folder) => folder.join(prefix.strip_prefix("/")?),
        None => prefix.clone(),
    };
    install_libraries(Target::HOST, &root.join("lib"))?;
    for &target in request.target.iter().filter(|&&target| target != Target::HOST) {
        install_libraries(target, &root.join("lib").join(target.gnu_triple()))?;
    }
    install_shared(&Library::Jit.find(Target::HOST)?, JIT_SONAME, &root.join("lib"))?;
    for name in ["rootle.h", "rootle_jit.h"] {
        let header = link::include_directory()?.join(name);
        replace::copy(&header, &root.join("include").join(name), 0o644)?;
    }
    for (name, template) in TEMPLATES {
        replace::write(&root.join(name), fill(template, &prefix)?.as_bytes(), 0o644)?;
    }
    replace::copy(&std::env::current_exe()?, &root.join("bin/rootle"), 0o755)?;
    println!("Installed Rootle {VERSION} in {}", root.display());
    Ok(ExitCode::SUCCESS)
}

fn install_libraries(target: Target, folder: &Path) -> Result<()> {
    let (archive, shared) = (Library::Static.find(target)?, Library::Shared.find(target)?);
    replace::write(&folder.join("librootle.a"), &prelink::read(&archive, target)?, 0o644)?;
    install_shared(&shared, SONAME, folder)
}

/// Under its full version, with links from its soname and from the name that linkers seek.
fn install_shared(library: &Path, soname: &str, folder: &Path) -> Result<()> {
    let (plain, _) = soname.rsplit_once('.').context("a soname ends in a number")?;
    let versioned = format!("{plain}.{VERSION}");
    replace::copy(library, &folder.join(&versioned), 0o755)?;
    replace::link(&folder.join(soname), &versioned)?;
    replace::link(&folder.join(plain), soname)
}

fn fill(template: &str, prefix: &Path) -> Result<String> {
    // The first of these is the library itself.
    let flags = link::library_flags(Library::Static.find(Target::HOST)?);
    let flags: Vec<_> = flags[1..].iter().map(|flag| flag.display().to_string()).collect();
    let search_path = if prefix == Path::new("/usr") { "" } else { "-Wl,-rpath,${libdir} " };
    let prefix = prefix.to_str().context("pkg-config needs a prefix that is valid UTF-8")?;
    Ok(template
        .replace("@VERSION@", VERSION)
        .replace("@SONAME@", SONAME)
        .replace("@JIT_SONAME@", JIT_SONAME)
        .replace("@STATIC_FLAGS@", &flags.join(" "))
        .replace("@SEARCH_PATH@", search_path)
        .replace("@PREFIX@", &escape_for_pkg_config(prefix)))
}

fn escape_for_pkg_config(path: &str) -> String {
    let escape = |it: char| " \t\\#\"'".contains(it).then_some('\\').into_iter().chain([it]);
    path.chars().flat_map(escape).collect()
}
