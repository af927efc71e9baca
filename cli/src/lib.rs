//! Compiles LLVM IR, C and C++ into programs collected by Rootle.
