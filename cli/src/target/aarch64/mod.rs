//! What is particular to AArch64.

use super::Description;

pub const DESCRIPTION: Description = Description {
    triple: "aarch64-unknown-linux-gnu",
    gnu_triple: "aarch64-linux-gnu",
    backend: "AArch64",
    fast_paths: include_str!("fast_paths.ll"),
    argument_registers: 8,
    result_registers: 8,
};
