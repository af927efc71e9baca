//! Compresses an object's debug sections, for `-gz`. LLVM's C API cannot.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rootle_compiler::Target;

use crate::tools::tool_name;

pub fn compress(target: Target, format: &str, object: &Path) -> Result<()> {
    // Configuration scripts try flags with `-o /dev/null`.
    if !object.is_file() {
        return Ok(());
    }
    let name = tool_name(target, "objcopy");
    let mut objcopy = Command::new(&name);
    let status =
        objcopy.arg(format!("--compress-debug-sections={format}")).arg("--").arg(object).status();
    let status = status
        .with_context(|| format!("`-gz` needs {name}: install it, or build without the flag"))?;
    ensure!(status.success(), "`-gz={format}` failed on {}", object.display());
    Ok(())
}
