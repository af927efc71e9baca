; The callee pops less than its caller expects. That caller's frame is dynamic, which makes up for it.
; ARCH: x86_64
; VARIANT: 19 --llvm=19
; VARIANT: 22 --llvm=22
; STDOUT: 42

%Wide = type { i64, i64, i64, i64, ptr addrspace(1) }

@format = constant [5 x i8] c"%ld\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @rootle_init(ptr)
declare void @rootle_collect()
declare ptr addrspace(1) @rootle_alloc(i64, i64)

define tailcc %Wide @wide(x86_fp80 %extended, [5 x i64] %registers, i64 %last) noinline {
  %box = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i64 %last, ptr addrspace(1) %box
  %result = insertvalue %Wide zeroinitializer, ptr addrspace(1) %box, 4
  ret %Wide %result
}

define i32 @main(i32 %count) {
  call i32 @rootle_init(ptr null)
  %dynamic = alloca i64, i32 %count
  store volatile i64 0, ptr %dynamic
  %result = call tailcc %Wide @wide(x86_fp80 0xK00000000000000000000, [5 x i64] zeroinitializer, i64 42)
  %box = extractvalue %Wide %result, 4
  call void @rootle_collect()
  %number = load i64, ptr addrspace(1) %box
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret i32 0
}
