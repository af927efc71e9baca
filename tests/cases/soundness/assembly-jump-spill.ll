; A number from `asm goto` is right on the edge that jumps, though no register can keep it.
; ARCH: x86_64
; LLVM: 19 22
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; STDOUT: 42
@format = private constant [5 x i8] c"%ld\0A\00"
@box = global ptr addrspace(1) null
@answer = global i64 42

declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare i32 @printf(ptr, ...)

define i32 @main() {
  call i32 @rootle_init(ptr null)
  %box = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store ptr addrspace(1) %box, ptr @box
  %answer = load volatile i64, ptr @answer
  %same = callbr i64 asm "jmp ${2:l}", "=r,0,!i"(i64 %answer) to label %fall [label %taken]
fall:
  br label %after
taken:
  br label %after
after:
  call void asm sideeffect "", "~{rax},~{rbx},~{rcx},~{rdx},~{rsi},~{rdi},~{rbp},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15}"()
  call void @rootle_collect()
  call i32 (ptr, ...) @printf(ptr @format, i64 %same)
  ret i32 0
}
