//! What is particular to x86-64.

use super::Description;

pub const DESCRIPTION: Description = Description {
    triple: "x86_64-unknown-linux-gnu",
    gnu_triple: "x86_64-linux-gnu",
    backend: "X86",
    tlab: include_str!("tlab.ll"),
    tlab_beside_runtime: include_str!("tlab_beside_runtime.ll"),
    slow_paths: include_str!("slow_paths.ll"),
    argument_registers: 6,
    result_registers: 3,
};
