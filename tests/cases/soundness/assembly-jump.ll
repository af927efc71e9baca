; The result of `asm goto` is right on the edge that jumps, where it lives across a collection.
; ARCH: x86_64
; LLVM: 19 22
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; STDOUT: 42
@format = private constant [5 x i8] c"%ld\0A\00"

declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare i32 @printf(ptr, ...)

define i32 @main() {
  call i32 @rootle_init(ptr null)
  %box = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i64 42, ptr addrspace(1) %box
  %same = callbr ptr addrspace(1) asm "jmp ${2:l}", "=r,0,!i"(ptr addrspace(1) %box) to label %after [label %taken]
taken:
  call void @rootle_collect()
  br label %after
after:
  %number = load i64, ptr addrspace(1) %same
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret i32 0
}
