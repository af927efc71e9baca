; For LLVM 23. Functions are named as in before-rewrite.ll.

@unit = internal global { i32, i32, ptr, ptr, ptr, ptr, i64 } { i32 1, i32 1, ptr null, ptr null, ptr null, ptr null, i64 0 }

declare void @rootle_collect()
declare void @rootle_register_unit(ptr, ptr)

define void @sound.promises_barriers() {
  call void @rootle_register_unit(ptr @unit, ptr @unit)
  ret void
}

define void @missing-barrier.word(ptr addrspace(1) %to, ptr addrspace(1) %from) gc "statepoint-example" {
  %word = load b64, ptr addrspace(1) %from
  store b64 %word, ptr addrspace(1) %to
  ret void
}

define ptr addrspace(1) @stale-integer.bytes(ptr addrspace(1) %object) gc "statepoint-example" {
  %word = bitcast ptr addrspace(1) %object to b64
  call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 1, i32 0, ptr elementtype(void ()) @rootle_collect, i32 0, i32 0, i32 0, i32 0)
  %again = bitcast b64 %word to ptr addrspace(1)
  ret ptr addrspace(1) %again
}
