; Statepoints and barriers that a frontend wrote itself. Functions are named as in before-rewrite.ll.

@unit = internal global { i32, i32, ptr, ptr, ptr, ptr, i64 } { i32 1, i32 1, ptr null, ptr null, ptr null, ptr null, i64 0 }

declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare void @rootle_register_unit(ptr, ptr)
declare void @rootle_remember_range(ptr addrspace(1), i64)
declare void @elsewhere()
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
declare ptr addrspace(1) @llvm.experimental.gc.result.p1(token)
declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)

define void @sound.promises_barriers() {
  call void @rootle_register_unit(ptr @unit, ptr @unit)
  ret void
}

define i64 @unrelocated-use.old_value(ptr addrspace(1) %p) gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 1, i32 0, ptr elementtype(void ()) @rootle_collect, i32 0, i32 0, i32 0, i32 0) ["gc-live"(ptr addrspace(1) %p)]
  %n = load i64, ptr addrspace(1) %p
  ret i64 %n
}

define i64 @sound.relocated(ptr addrspace(1) %p) gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 1, i32 0, ptr elementtype(void ()) @rootle_collect, i32 0, i32 0, i32 0, i32 0) ["gc-live"(ptr addrspace(1) %p)]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  %was_null = icmp eq ptr addrspace(1) %p, null
  %n = load i64, ptr addrspace(1) %moved
  ret i64 %n
}

define ptr addrspace(1) @sound.live_alloca(ptr addrspace(1) %p) gc "statepoint-example" {
  %variable = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %variable
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 1, i32 0, ptr elementtype(void ()) @rootle_collect, i32 0, i32 0, i32 0, i32 0) ["gc-live"(ptr %variable)]
  %q = load ptr addrspace(1), ptr %variable
  ret ptr addrspace(1) %q
}

define void @missing-statepoint.added_later() gc "statepoint-example" {
  call void @elsewhere()
  ret void
}

define void @missing-barrier.store(ptr addrspace(1) %object, ptr addrspace(1) %value) gc "statepoint-example" {
  store ptr addrspace(1) %value, ptr addrspace(1) %object
  ret void
}

define void @missing-barrier.copy(ptr addrspace(1) %to, ptr addrspace(1) %from) gc "statepoint-example" {
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 16, i1 false)
  ret void
}

define void @missing-barrier.atomic(ptr addrspace(1) %object, i64 %word) gc "statepoint-example" {
  %old = atomicrmw xchg ptr addrspace(1) %object, i64 %word seq_cst
  ret void
}

define void @sound.remembered(ptr addrspace(1) %object, ptr addrspace(1) %value) gc "statepoint-example" {
  store ptr addrspace(1) %value, ptr addrspace(1) %object
  call void @rootle_remember_range(ptr addrspace(1) %object, i64 8)
  ret void
}

define void @sound.initialised() gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 1, i32 0, ptr elementtype(ptr addrspace(1) (i64, i64)) @rootle_alloc, i32 2, i32 0, i64 8, i64 1, i32 0, i32 0)
  %object = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %token)
  store ptr addrspace(1) %object, ptr addrspace(1) %object
  ret void
}
