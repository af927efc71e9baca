//! What is particular to AArch64.

use super::Description;

pub const DESCRIPTION: Description = Description {
    triple: "aarch64-unknown-linux-gnu",
    gnu_triple: "aarch64-linux-gnu",
    backend: "AArch64",
    tlab: include_str!("tlab.ll"),
    tlab_beside_runtime: include_str!("tlab.ll"),
    slow_paths: include_str!("slow_paths.ll"),
    argument_registers: 8,
    result_registers: 8,
};
