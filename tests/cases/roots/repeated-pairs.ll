; A slot that a record lists several times is relocated once. The statepoint is written out, because
; the rewrite pass would remove some of the repeats.
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; STDOUT: 1 1 2 2

@format = private constant [17 x i8] c"%ld %ld %ld %ld\0A\00"

declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare i32 @printf(ptr, ...)
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)

define void @collect_and_read(ptr addrspace(1) %base, ptr %results) noinline gc "statepoint-example" {
  %derived = getelementptr i64, ptr addrspace(1) %base, i64 1
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(
      i64 0, i32 0, ptr elementtype(void ()) @rootle_collect, i32 0, i32 0, i32 0, i32 0)
      [ "deopt"(ptr addrspace(1) %base, ptr addrspace(1) %base),
        "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %derived, ptr addrspace(1) %base, ptr addrspace(1) %derived) ]
  %base.a = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  %base.b = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 2, i32 2)
  %derived.a = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 1)
  %derived.b = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 2, i32 3)
  %a = load volatile i64, ptr addrspace(1) %base.a
  %b = load volatile i64, ptr addrspace(1) %base.b
  %c = load volatile i64, ptr addrspace(1) %derived.a
  %d = load volatile i64, ptr addrspace(1) %derived.b
  %with.a = insertvalue [4 x i64] poison, i64 %a, 0
  %with.b = insertvalue [4 x i64] %with.a, i64 %b, 1
  %with.c = insertvalue [4 x i64] %with.b, i64 %c, 2
  %with.d = insertvalue [4 x i64] %with.c, i64 %d, 3
  store [4 x i64] %with.d, ptr %results
  ret void
}

define i32 @main() {
  %results = alloca [4 x i64]
  call i32 @rootle_init(ptr null)
  ; Under qemu the heap starts at a round address, which words in libc's frames may point just past.
  call ptr addrspace(1) @rootle_alloc(i64 4000, i64 0)
  %object = call ptr addrspace(1) @rootle_alloc(i64 16, i64 0)
  store [2 x i64] [i64 1, i64 2], ptr addrspace(1) %object
  call void @collect_and_read(ptr addrspace(1) %object, ptr %results)
  %all = load [4 x i64], ptr %results
  %a = extractvalue [4 x i64] %all, 0
  %b = extractvalue [4 x i64] %all, 1
  %c = extractvalue [4 x i64] %all, 2
  %d = extractvalue [4 x i64] %all, 3
  call i32 (ptr, ...) @printf(ptr @format, i64 %a, i64 %b, i64 %c, i64 %d)
  ret i32 0
}
