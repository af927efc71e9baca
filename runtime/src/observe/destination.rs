//! A file that a setting names.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rootle_collector::ConfigError;
use rustix::fs::Access;

pub(super) struct Destination {
    /// Absolute, since the program may change its folder.
    pattern: PathBuf,
    first_process: u32,
}

impl Destination {
    /// `None` if the variable is not set, or is empty.
    pub fn from_variable(name: &'static str) -> Result<Option<Self>, ConfigError> {
        Self::new(name, std::env::var_os(name).unwrap_or_default())
    }

    /// `None` if `value`, which the setting `name` holds, is empty.
    pub fn new(name: &'static str, value: OsString) -> Result<Option<Self>, ConfigError> {
        if value.is_empty() {
            return Ok(None);
        }
        let destination = std::path::absolute(&value)
            .map(|pattern| Self { pattern, first_process: std::process::id() });
        match destination {
            Ok(destination) if can_be_written(&destination.path()) => Ok(Some(destination)),
            _ => Err(ConfigError::Variable {
                name,
                value: value.to_string_lossy().into_owned(),
                expected: "the path of a regular file that can be written, in a folder that exists",
            }),
        }
    }

    /// `%p` stands for the process ID. Without it, a forked child adds its ID to the name.
    pub fn path(&self) -> PathBuf {
        let (pattern, process) = (self.pattern.as_os_str().as_bytes(), std::process::id());
        let bytes = match pattern.windows(2).position(|pair| pair == b"%p") {
            Some(at) => {
                [&pattern[..at], process.to_string().as_bytes(), &pattern[at + 2..]].concat()
            }
            None if process == self.first_process => pattern.to_owned(),
            None => [pattern, format!(".{process}").as_bytes()].concat(),
        };
        OsString::from_vec(bytes).into()
    }
}

fn can_be_written(path: &Path) -> bool {
    let allows = |path: &Path| rustix::fs::access(path, Access::WRITE_OK).is_ok();
    match path.exists() {
        true => path.is_file() && allows(path),
        false => path.parent().is_some_and(|folder| folder.is_dir() && allows(folder)),
    }
}
