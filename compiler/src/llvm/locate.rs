//! Finding libLLVM on this machine, without running or loading anything.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::api;

/// The first version whose C API has operand bundles and all else that Rootle needs.
const OLDEST_MAJOR: u32 = 19;

/// An installed libLLVM.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Llvm {
    /// Its major version.
    pub major: u32,
    /// The library's file.
    pub path: PathBuf,
}

impl Llvm {
    /// The major versions that Rootle's tests run on.
    pub const TESTED: [u32; 3] = [19, 22, 23];

    /// Whether this is one of [`Self::TESTED`].
    pub fn is_tested(&self) -> bool {
        Self::TESTED.contains(&self.major)
    }

    /// The library of version `major`, or else the newest that is tested, or else the newest.
    /// `ROOTLE_LLVM_PATH` lists the only folders to search.
    pub fn find(major: Option<u32>) -> Result<Self> {
        if let Some(major) = major {
            ensure!(
                major >= OLDEST_MAJOR,
                "--llvm={major} is too old: use {OLDEST_MAJOR} or newer, which also reads the IR of LLVM {major}"
            );
        }
        let chosen = env::var_os("ROOTLE_LLVM_PATH").filter(|path| !path.is_empty());
        let folders =
            chosen.as_ref().map_or_else(usual_folders, |path| env::split_paths(path).collect());
        let mut found: Vec<_> =
            folders.iter().flat_map(|folder| entries(folder)).filter_map(Self::recognise).collect();
        found.sort_by_key(|llvm| std::cmp::Reverse((llvm.is_tested(), llvm.major)));
        if let Some(llvm) = found.iter().find(|llvm| major.is_none_or(|major| major == llvm.major))
        {
            return Ok(llvm.clone());
        }
        found.dedup_by_key(|llvm| llvm.major);
        let wanted = major.map_or(format!("{OLDEST_MAJOR} or newer"), |major| major.to_string());
        let place = if chosen.is_some() { "in ROOTLE_LLVM_PATH" } else { "on this machine" };
        let others: String =
            found.iter().map(|llvm| format!("; --llvm={} is there", llvm.major)).collect();
        bail!(
            "cannot find LLVM {wanted} {place}{others}. Install it (on Debian: apt install libllvm{}), \
             or set ROOTLE_LLVM_PATH to the folder that holds libLLVM.so",
            major.unwrap_or(OLDEST_MAJOR)
        )
    }

    /// Loads the library. A process can load only one.
    pub(crate) fn load(&self) -> Result<()> {
        api::load(&self.path)
            .with_context(|| format!("cannot load LLVM from {}", self.path.display()))
    }

    /// Since LLVM 18 the library is `libLLVM.so.MAJOR.MINOR`, with a suffix in Rust's toolchain.
    fn recognise(path: PathBuf) -> Option<Self> {
        let version = path.file_name()?.to_str()?.strip_prefix("libLLVM.so.")?;
        let major = version.split('.').next()?.parse().ok()?;
        (major >= OLDEST_MAJOR && path.exists()).then_some(Self { major, path })
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// In order of preference among equal versions.
fn usual_folders() -> Vec<PathBuf> {
    let listed =
        |variable| env::split_paths(&env::var_os(variable).unwrap_or_default()).collect::<Vec<_>>();
    let mut folders = listed("LD_LIBRARY_PATH");
    folders.push(format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into());
    folders.extend(["/usr/lib64", "/usr/lib", "/usr/local/lib"].map(PathBuf::from));
    let versioned = entries(Path::new("/usr/lib"))
        .filter(|path| path.to_string_lossy().starts_with("/usr/lib/llvm"));
    folders.extend(versioned.map(|prefix| prefix.join("lib")));
    folders
        .extend(listed("PATH").iter().filter_map(|programs| Some(programs.parent()?.join("lib"))));
    let rustup = env::var_os("RUSTUP_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".rustup")));
    folders.extend(
        rustup
            .iter()
            .flat_map(|home| entries(&home.join("toolchains")))
            .map(|toolchain| toolchain.join("lib")),
    );
    folders
}
