//! Tests that take more than one build and run. Each topic is a module.

mod classic;
mod duplicates;
mod jit;
mod linkers;
mod llvm_versions;
mod messages;
mod rustc;
mod scheme;
