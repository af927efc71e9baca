//! Finds the roots of LLVM statepoint frames without frame pointers.
