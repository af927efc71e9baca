//! Programs compiled by real LLVM, linked and run.
