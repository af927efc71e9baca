//! Tests that take more than one build and run. Each topic is a module.

mod check;
mod clang_flags;
mod classic;
mod codegen;
mod debugger;
mod driver;
mod dump;
mod duplicates;
mod header;
mod heap;
mod install;
mod jit;
mod linkers;
mod llvm_versions;
mod lowering;
mod messages;
mod misuse;
mod observe;
mod odd_frames;
mod other_allocators;
mod profile;
mod records;
mod rustc;
mod scheme;
mod verification;
mod waiting;
