; Statepoints written by hand, two of them wrongly.

declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.result.p1(token)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)

; The first collection is not told of %object.
define i64 @drops_a_root() uwtable gc "statepoint-example" {
  %made = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(ptr addrspace(1) (i64, i64)) @rootle_alloc, i32 2, i32 0, i64 32, i64 0, i32 0, i32 0)
  %object = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %made)
  %first = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @rootle_collect, i32 0, i32 0, i32 0, i32 0)
  %second = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @rootle_collect, i32 0, i32 0, i32 0, i32 0) ["gc-live"(ptr addrspace(1) %object)]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %second, i32 0, i32 0)
  %word = load i64, ptr addrspace(1) %moved
  ret i64 %word
}

; The first collection is told of %object, but not of %field.
define i64 @leaves_a_derived_pointer() uwtable gc "statepoint-example" {
  %made = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(ptr addrspace(1) (i64, i64)) @rootle_alloc, i32 2, i32 0, i64 32, i64 0, i32 0, i32 0)
  %object = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %made)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 16
  %first = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @rootle_collect, i32 0, i32 0, i32 0, i32 0) ["gc-live"(ptr addrspace(1) %object)]
  %kept = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %first, i32 0, i32 0)
  %second = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @rootle_collect, i32 0, i32 0, i32 0, i32 0) ["gc-live"(ptr addrspace(1) %kept, ptr addrspace(1) %field)]
  %base = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %second, i32 0, i32 0)
  %derived = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %second, i32 1, i32 1)
  %word = load i64, ptr addrspace(1) %derived
  store i64 %word, ptr addrspace(1) %base
  ret i64 %word
}
