; A load that is wider than its variable, and never runs, hides no store from a later load.
; LLVM: 19 22
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; STDOUT: 42
@format = private constant [5 x i8] c"%ld\0A\00"
@never = global i1 false
@zero = global i64 0
@sink = global <4 x i32> zeroinitializer

declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare i32 @printf(ptr, ...)

define weak i64 @overwritten(i1 %is_wide, i64 %index) noinline {
entry:
  %variable = alloca i64
  store i64 0, ptr %variable
  br i1 %is_wide, label %wide, label %narrow
wide:
  %lanes = load <4 x i32>, ptr %variable, align 8
  store <4 x i32> %lanes, ptr @sink
  %is_done = load volatile i1, ptr @never
  br i1 %is_done, label %done, label %narrow
narrow:
  %half = getelementptr i32, ptr %variable, i64 %index
  store i32 42, ptr %half
  br label %done
done:
  %result = load i64, ptr %variable
  ret i64 %result
}

@box = global ptr addrspace(1) null

define i32 @main() {
  call i32 @rootle_init(ptr null)
  %new = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store ptr addrspace(1) %new, ptr @box
  %never = load volatile i1, ptr @never
  %zero = load volatile i64, ptr @zero
  %number = call i64 @overwritten(i1 %never, i64 %zero)
  store i64 %number, ptr addrspace(1) %new
  call void @rootle_collect()
  %moved = load ptr addrspace(1), ptr @box
  %kept = load i64, ptr addrspace(1) %moved
  call i32 (ptr, ...) @printf(ptr @format, i64 %kept)
  ret i32 0
}
