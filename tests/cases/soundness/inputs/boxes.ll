; Boxed numbers, for the cases in IR.

@format = private constant [5 x i8] c"%ld\0A\00"

declare i32 @printf(ptr, ...)
declare ptr addrspace(1) @rootle_alloc(i64, i64)

define ptr addrspace(1) @box(i64 %number) {
  %box = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i64 %number, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define void @show(ptr addrspace(1) %box) {
  %number = load i64, ptr addrspace(1) %box
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret void
}

define void @print(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret void
}
