//! The versions of LLVM that `rootle cc` is tested with.

use std::env;
use std::path::PathBuf;

/// Their major numbers.
pub const LLVM_VERSIONS: [u32; 3] = [19, 22, 23];

/// The flag that needs [`llvm_23_folder`], since that version is not where `rootle cc` looks.
pub(crate) const LLVM_23_FLAG: &str = "--llvm=23";

/// Where `scripts/install-llvm-23` puts the library: a value for `ROOTLE_LLVM_PATH`.
pub fn llvm_23_folder() -> PathBuf {
    let cache = env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
    cache.expect("the user has a home folder").join("rootle/llvm-23/lib")
}
