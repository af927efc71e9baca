"""A compiler from a small Scheme to LLVM IR. docs/tutorial.md walks through it."""

import llvmlite

# Print `ptr addrspace(1)`, as LLVM now does, in place of `i8 addrspace(1)*`.
llvmlite.ir_layer_typed_pointers_enabled = False
