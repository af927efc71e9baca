; Under cxx_fast_tlscc, LLVM saves a `nounwind` function's registers with no CFI, where no walk finds them.
; ARCH: x86_64
; OPT: O2
; FLAGS: -mllvm -max-registers-for-gc-values=4 -mllvm -fixup-allow-gcptr-in-csr
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; STDOUT: 42
@format = private constant [5 x i8] c"%ld\0A\00"

declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare i32 @printf(ptr, ...)

define cxx_fast_tlscc i64 @read_later(ptr addrspace(1) %box) noinline nounwind {
  call void asm sideeffect "", "~{rbx},~{r12},~{r13},~{r14},~{r15}"()
  call void @rootle_collect()
  %number = load i64, ptr addrspace(1) %box
  ret i64 %number
}

define i32 @main() {
  call i32 @rootle_init(ptr null)
  %kept = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i64 40, ptr addrspace(1) %kept
  %passed = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i64 2, ptr addrspace(1) %passed
  %two = call cxx_fast_tlscc i64 @read_later(ptr addrspace(1) %passed)
  call void @rootle_collect()
  %forty = load i64, ptr addrspace(1) %kept
  %sum = add i64 %forty, %two
  call i32 (ptr, ...) @printf(ptr @format, i64 %sum)
  ret i32 0
}
