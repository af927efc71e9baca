; A function may return what only lies beside a pinned pointer in a struct.
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; STDOUT: 42
%Three = type { ptr, i64, ptr }

@format = private constant [5 x i8] c"%ld\0A\00"

declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare i32 @printf(ptr, ...)

define i64 @number_beside(ptr addrspace(1) %object) noinline {
  %plain = addrspacecast ptr addrspace(1) %object to ptr
  %whole = insertvalue %Three { ptr null, i64 42, ptr @format }, ptr %plain, 0
  %number = extractvalue %Three %whole, 1
  ret i64 %number
}

define ptr @text_beside(ptr addrspace(1) %object) noinline {
  %plain = addrspacecast ptr addrspace(1) %object to ptr
  %whole = insertvalue %Three { ptr null, i64 42, ptr @format }, ptr %plain, 0
  %text = extractvalue %Three %whole, 2
  ret ptr %text
}

define i32 @main() {
  call i32 @rootle_init(ptr null)
  %object = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  call void @rootle_collect()
  %number = call i64 @number_beside(ptr addrspace(1) %object)
  %text = call ptr @text_beside(ptr addrspace(1) %object)
  call i32 (ptr, ...) @printf(ptr %text, i64 %number)
  ret i32 0
}
