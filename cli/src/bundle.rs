//! The runtime and the JIT that a command from `cargo install` carries inside itself. See `build.rs`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use rootle_compiler::Target;

use crate::prelink::prelinked;
use crate::replace;

/// The name by which the loader finds the shared runtime.
pub const SONAME: &str = concat!("librootle.so.", env!("CARGO_PKG_VERSION_MAJOR"));

/// The same for the JIT.
pub const JIT_SONAME: &str = concat!("librootle_jit.so.", env!("CARGO_PKG_VERSION_MAJOR"));

/// The JIT runs this copy of the command to compile.
const COMMAND: &str = "bin/rootle";

/// Each file's name under a prefix, and its contents. Empty in a build from a checkout.
static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/bundle.rs"));

/// A folder with the bundled `lib` and `include`, if there is a bundle. The first use unpacks it.
///
/// Managed shared libraries find the runtime there when they are loaded, so it is not a cache.
pub fn prefix() -> Result<Option<PathBuf>> {
    if FILES.is_empty() {
        return Ok(None);
    }
    let chosen = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let data = chosen.or_else(|| Some(env::home_dir()?.join(".local/share")));
    let parent =
        data.context("cannot unpack the runtime: set HOME or XDG_DATA_HOME")?.join("rootle");
    let prefix = parent.join(concat!(env!("CARGO_PKG_VERSION"), "-", env!("ROOTLE_BUNDLE_HASH")));
    if !is_complete(&prefix) {
        unpack(&prefix).with_context(|| {
            format!("cannot unpack the runtime into {}: set XDG_DATA_HOME to a folder that you can write", prefix.display())
        })?;
    }
    Ok(Some(prefix))
}

fn is_complete(prefix: &Path) -> bool {
    // The folder's name does not change with the compiler alone.
    let changed = |path: PathBuf| path.metadata().and_then(|it| it.modified()).ok();
    changed(prefix.join(COMMAND)) >= env::current_exe().ok().and_then(changed)
        && FILES.iter().all(|(name, _)| prefix.join(name).is_file())
}

/// Each file appears whole or not at all, so the commands of a parallel build may race here.
fn unpack(prefix: &Path) -> Result<()> {
    fs::create_dir_all(prefix)?;
    replace::link(&prefix.join("lib").join(SONAME), "librootle.so")?;
    replace::link(&prefix.join("lib").join(JIT_SONAME), "librootle_jit.so")?;
    replace::copy(&env::current_exe()?, &prefix.join(COMMAND), 0o755)?;
    FILES.iter().try_for_each(|(name, bytes)| {
        let bytes = if name.ends_with(".a") { &prelinked(bytes, Target::HOST)? } else { *bytes };
        replace::write(&prefix.join(name), bytes, 0o644)
    })
}
