//! The machines that Rootle compiles for.

use anyhow::{Result, bail};

/// A supported processor architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    X86_64,
    Aarch64,
}

impl Target {
    /// The machine that this command runs on.
    pub const HOST: Self = if cfg!(target_arch = "aarch64") {
        Self::Aarch64
    } else {
        Self::X86_64
    };

    /// Reads a triple such as `aarch64-linux-gnu`.
    pub fn from_triple(triple: &str) -> Result<Self> {
        let linux = triple.split('-').any(|part| part == "linux");
        match triple.split('-').next() {
            Some("x86_64" | "amd64") if linux => Ok(Self::X86_64),
            Some("aarch64" | "arm64") if linux => Ok(Self::Aarch64),
            _ => bail!(
                "the target `{triple}` is not supported: use x86_64-linux-gnu or aarch64-linux-gnu"
            ),
        }
    }

    /// The triple as LLVM and Rust spell it.
    pub fn triple(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64-unknown-linux-gnu",
            Self::Aarch64 => "aarch64-unknown-linux-gnu",
        }
    }

    /// The triple that prefixes the names of GNU cross tools.
    pub fn gnu_triple(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64-linux-gnu",
            Self::Aarch64 => "aarch64-linux-gnu",
        }
    }
}
