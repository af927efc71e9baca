; main calls bar calls foo, with one reference live in main and one in bar. foo collects.

@format = private constant [9 x i8] c"%ld %ld\0A\00"

declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare void @print_roots()
declare i32 @printf(ptr, ...)

define i64 @foo() noinline {
  call void @print_roots()
  call void @rootle_collect()
  call void @print_roots()
  ret i64 0
}

define i64 @bar() noinline {
  %object = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i64 222222, ptr addrspace(1) %object
  call i64 @foo()
  %value = load i64, ptr addrspace(1) %object
  ret i64 %value
}

define i32 @main() {
  call i32 @rootle_init(ptr null)
  %object = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i64 111111, ptr addrspace(1) %object
  %inner = call i64 @bar()
  %outer = load i64, ptr addrspace(1) %object
  call i32 (ptr, ...) @printf(ptr @format, i64 %outer, i64 %inner)
  ret i32 0
}
