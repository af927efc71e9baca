//! Lists functions in `/tmp/perf-PID.map`, where `perf` looks for the names of code with no file.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

use anyhow::{Result, ensure};

use crate::object_file::Placed;

/// Nothing deletes the file, so it is written only if asked for, or under `perf`, which sets the
/// second variable for the programs that it starts.
pub fn is_wanted() -> bool {
    match std::env::var_os("ROOTLE_PERF_MAP").filter(|value| !value.is_empty()) {
        Some(value) => value != "0",
        None => std::env::var_os("PERF_BUILDID_DIR").is_some(),
    }
}

pub fn append(object: &Placed) -> Result<()> {
    let line = |(code, name): (std::ops::Range<usize>, String)| {
        format!("{:x} {:x} {}\n", code.start, code.len(), name.replace('\n', " "))
    };
    let lines: String = object.functions()?.into_iter().map(line).collect();
    // Any user can make a file of that name first.
    let mut file = OpenOptions::new()
        .create(true)
        .append(true)
        .mode(0o600)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
        .open(format!("/tmp/perf-{}.map", std::process::id()))?;
    // SAFETY: it takes nothing, and cannot fail.
    ensure!(file.metadata()?.uid() == unsafe { libc::geteuid() }, "another user owns it");
    Ok(file.write_all(lines.as_bytes())?)
}
