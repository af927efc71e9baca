; Ballerina's values: a tag in the top byte added by getelementptr, and removed by llvm.ptrmask.
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; STDOUT: 42

; The address mask, and the bit that marks an immediate.
@config = constant { [6 x i64], [13 x i64] } {
  [6 x i64] [i64 0, i64 0, i64 u0x00FFFFFFFFFFFFF8, i64 u0x2000000000000000, i64 0, i64 0],
  [13 x i64] zeroinitializer }

@format = constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1), i64)

define ptr addrspace(1) @box(ptr addrspace(1) %value) noinline {
  %object = call ptr addrspace(1) @rootle_alloc(i64 16, i64 2)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  store ptr addrspace(1) %value, ptr addrspace(1) %field
  %tagged = getelementptr i8, ptr addrspace(1) %object, i64 u0x0B00000000000000
  call void @rootle_collect()
  ret ptr addrspace(1) %tagged
}

; Opens boxes until it finds an immediate, which it also masks.
define i32 @unbox(ptr addrspace(1) %first) noinline {
entry:
  br label %test
test:
  %value = phi ptr addrspace(1) [ %first, %entry ], [ %inner, %open ]
  %object = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %value, i64 u0x00FFFFFFFFFFFFF8)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  call void @rootle_collect()
  %plain = addrspacecast ptr addrspace(1) %value to ptr
  %bits = ptrtoint ptr %plain to i64
  %tag = lshr i64 %bits, 56
  %is_box = icmp eq i64 %tag, 11
  br i1 %is_box, label %open, label %done
open:
  %inner = load ptr addrspace(1), ptr addrspace(1) %field
  br label %test
done:
  %number = trunc i64 %bits to i32
  ret i32 %number
}

define i32 @main() {
  call i32 @rootle_init(ptr @config)
  %immediate = getelementptr i8, ptr addrspace(1) null, i64 u0x270000000000002A
  %once = call ptr addrspace(1) @box(ptr addrspace(1) %immediate)
  %twice = call ptr addrspace(1) @box(ptr addrspace(1) %once)
  %number = call i32 @unbox(ptr addrspace(1) %twice)
  call i32 (ptr, ...) @printf(ptr @format, i32 %number)
  ret i32 0
}
