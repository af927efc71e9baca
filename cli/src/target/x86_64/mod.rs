//! What is particular to x86-64.

use super::Description;

pub const DESCRIPTION: Description = Description {
    triple: "x86_64-unknown-linux-gnu",
    gnu_triple: "x86_64-linux-gnu",
    backend: "X86",
    fast_paths: include_str!("fast_paths.ll"),
    argument_registers: 6,
    result_registers: 3,
};
