//! The machines that Rootle compiles for.

mod aarch64;
mod x86_64;

use anyhow::{Context, Result};

/// A supported processor architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// x86-64.
    X86_64,
    /// Little-endian AArch64.
    Aarch64,
}

/// What each architecture's folder supplies.
struct Description {
    triple: &'static str,
    gnu_triple: &'static str,
    backend: &'static str,
    tlab: &'static str,
    tlab_beside_runtime: &'static str,
    slow_paths: &'static str,
    argument_registers: usize,
    result_registers: usize,
}

impl Target {
    /// The machine that this command runs on.
    pub const HOST: Self = if cfg!(target_arch = "aarch64") { Self::Aarch64 } else { Self::X86_64 };

    /// Reads a triple such as `aarch64-linux-gnu`.
    pub fn from_triple(triple: &str) -> Result<Self> {
        let target = triple.split('-').next().and_then(Self::from_architecture);
        target.filter(|_| triple.split('-').any(|part| part == "linux")).with_context(|| {
            format!(
                "the target `{triple}` is not supported: use x86_64-linux-gnu or aarch64-linux-gnu"
            )
        })
    }

    /// Reads the first part of a triple.
    pub fn from_architecture(name: &str) -> Option<Self> {
        match name {
            "x86_64" | "amd64" => Some(Self::X86_64),
            "aarch64" | "arm64" => Some(Self::Aarch64),
            _ => None,
        }
    }

    fn description(self) -> &'static Description {
        match self {
            Self::X86_64 => &x86_64::DESCRIPTION,
            Self::Aarch64 => &aarch64::DESCRIPTION,
        }
    }

    /// The triple as LLVM and Rust spell it.
    pub fn triple(self) -> &'static str {
        self.description().triple
    }

    /// The triple that prefixes the names of GNU cross tools.
    pub fn gnu_triple(self) -> &'static str {
        self.description().gnu_triple
    }

    /// LLVM's name for its code generator.
    pub(crate) fn backend(self) -> &'static str {
        self.description().backend
    }

    /// IR that reaches the thread's allocation buffer and the runtime's slow paths.
    pub(crate) fn runtime_access(self, beside_runtime: bool) -> String {
        let this = self.description();
        [if beside_runtime { this.tlab_beside_runtime } else { this.tlab }, this.slow_paths]
            .concat()
    }

    /// How many integers and pointers a call passes in registers.
    pub(crate) fn argument_registers(self) -> usize {
        self.description().argument_registers
    }

    /// How many integers and pointers LLVM returns in registers.
    pub(crate) fn result_registers(self) -> usize {
        self.description().result_registers
    }
}
