; Stores that only IR can write: aggregates, masked vectors, gcwrite and the element-atomic copies.
; Each function copies word 17 of a young array into an old one.
; ENV: ROOTLE_VERIFY=1
; STDOUT: 9

@format = constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare ptr addrspace(1) @rootle_alloc_array(i64, i64, i64)
declare void @rootle_collect()
declare void @rootle_collect_minor()
declare void @llvm.masked.store.v2p1.p1(<2 x ptr addrspace(1)>, ptr addrspace(1), i32, <2 x i1>)
declare void @llvm.masked.scatter.v2p1.v2p1(<2 x ptr addrspace(1)>, <2 x ptr addrspace(1)>, i32, <2 x i1>)
declare void @llvm.memcpy.element.unordered.atomic.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i32)
declare void @llvm.memmove.element.unordered.atomic.p1.p1.i32(ptr addrspace(1), ptr addrspace(1), i32, i32)
declare void @llvm.gcwrite(ptr, ptr, ptr)
declare ptr @llvm.gcread(ptr, ptr)

@lanes = global <2 x i1> <i1 true, i1 false>

define void @aggregate(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %value = load { ptr addrspace(1), i64 }, ptr addrspace(1) %from
  store { ptr addrspace(1), i64 } %value, ptr addrspace(1) %to
  ret void
}

define void @exchange(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %value = load ptr addrspace(1), ptr addrspace(1) %from
  atomicrmw xchg ptr addrspace(1) %to, ptr addrspace(1) %value seq_cst
  ret void
}

define void @compare_exchange(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %value = load ptr addrspace(1), ptr addrspace(1) %from
  cmpxchg ptr addrspace(1) %to, ptr addrspace(1) null, ptr addrspace(1) %value seq_cst seq_cst
  ret void
}

define void @masked(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %lanes = load <2 x i1>, ptr @lanes
  %values = load <2 x ptr addrspace(1)>, ptr addrspace(1) %from, align 8
  call void @llvm.masked.store.v2p1.p1(<2 x ptr addrspace(1)> %values, ptr addrspace(1) %to, i32 8, <2 x i1> %lanes)
  ret void
}

define void @scattered(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %lanes = load <2 x i1>, ptr @lanes
  %values = load <2 x ptr addrspace(1)>, ptr addrspace(1) %from, align 8
  %slots = getelementptr i64, ptr addrspace(1) %to, <2 x i64> <i64 0, i64 -17>
  call void @llvm.masked.scatter.v2p1.v2p1(<2 x ptr addrspace(1)> %values, <2 x ptr addrspace(1)> %slots, i32 8, <2 x i1> %lanes)
  ret void
}

define void @copied(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  call void @llvm.memcpy.element.unordered.atomic.p1.p1.i64(ptr addrspace(1) align 8 %to, ptr addrspace(1) align 8 %from, i64 160, i32 8)
  ret void
}

; The second move overlaps, and must go backwards.
define void @moved(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %first = getelementptr i64, ptr addrspace(1) %to, i64 -17
  %before = getelementptr i64, ptr addrspace(1) %to, i64 -1
  %second = getelementptr i64, ptr addrspace(1) %to, i64 -16
  call void @llvm.memmove.element.unordered.atomic.p1.p1.i32(ptr addrspace(1) align 8 %before, ptr addrspace(1) align 8 %from, i32 8, i32 8)
  call void @llvm.memmove.element.unordered.atomic.p1.p1.i32(ptr addrspace(1) align 8 %second, ptr addrspace(1) align 8 %first, i32 160, i32 8)
  ret void
}

define void @written(ptr addrspace(1) %to, ptr addrspace(1) %from) gc "shadow-stack" {
  %slot = addrspacecast ptr addrspace(1) %to to ptr
  %source = addrspacecast ptr addrspace(1) %from to ptr
  %value = call ptr @llvm.gcread(ptr null, ptr %source)
  call void @llvm.gcwrite(ptr %value, ptr null, ptr %slot)
  ret void
}

define void @as_integer(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %value = load i64, ptr addrspace(1) %from
  store i64 %value, ptr addrspace(1) %to
  ret void
}

define i32 @try(ptr %way, i32 %passed) noinline {
  %old = call ptr addrspace(1) @rootle_alloc_array(i64 0, i64 0, i64 40)
  call void @rootle_collect()
  %box = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i32 1, ptr addrspace(1) %box
  %young = call ptr addrspace(1) @rootle_alloc_array(i64 0, i64 0, i64 40)
  %to = getelementptr i64, ptr addrspace(1) %old, i64 17
  %from = getelementptr i64, ptr addrspace(1) %young, i64 17
  store ptr addrspace(1) %box, ptr addrspace(1) %from
  call void %way(ptr addrspace(1) %to, ptr addrspace(1) %from)
  call void @rootle_collect_minor()
  %kept = load ptr addrspace(1), ptr addrspace(1) %to
  %one = load i32, ptr addrspace(1) %kept
  %more = add i32 %passed, %one
  ret i32 %more
}

define i32 @main() {
  call i32 @rootle_init(ptr null)
  %a = call i32 @try(ptr @aggregate, i32 0)
  %b = call i32 @try(ptr @exchange, i32 %a)
  %c = call i32 @try(ptr @compare_exchange, i32 %b)
  %d = call i32 @try(ptr @masked, i32 %c)
  %e = call i32 @try(ptr @scattered, i32 %d)
  %f = call i32 @try(ptr @copied, i32 %e)
  %g = call i32 @try(ptr @moved, i32 %f)
  %h = call i32 @try(ptr @written, i32 %g)
  %i = call i32 @try(ptr @as_integer, i32 %h)
  call i32 (ptr, ...) @printf(ptr @format, i32 %i)
  ret i32 0
}
