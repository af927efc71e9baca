//! Tests that take more than one build and run. Each topic is a module.

mod classic;
mod duplicates;
mod header;
mod jit;
mod linkers;
mod llvm_versions;
mod messages;
mod misuse;
mod rustc;
mod scheme;
mod verification;
mod waiting;
