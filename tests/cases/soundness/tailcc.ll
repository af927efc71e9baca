; Tail calls that grow and shrink the arguments on the stack, under a caller that holds a reference.
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; VARIANT: 19 --llvm=19
; VARIANT: 22 --llvm=22
; STDOUT: 42

@format = constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @rootle_init(ptr)
declare void @rootle_poll()
declare ptr addrspace(1) @rootle_alloc(i64, i64)

define ptr addrspace(1) @box(i32 %number) {
  %box = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i32 %number, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define tailcc i32 @narrow(i32 %rounds, ptr addrspace(1) %total) noinline {
  %is_last = icmp eq i32 %rounds, 0
  br i1 %is_last, label %done, label %again
done:
  %number = load i32, ptr addrspace(1) %total
  ret i32 %number
again:
  %one = call ptr addrspace(1) @box(i32 1)
  %result = musttail call tailcc i32 @wide(i32 %rounds, [9 x i64] zeroinitializer, ptr addrspace(1) %total, ptr addrspace(1) %one)
  ret i32 %result
}

define tailcc i32 @wide(i32 %rounds, [9 x i64] %padding, ptr addrspace(1) %total, ptr addrspace(1) %step) noinline {
  %sum = call ptr addrspace(1) @box(i32 0)
  %a = load i32, ptr addrspace(1) %total
  %b = load i32, ptr addrspace(1) %step
  %c = add i32 %a, %b
  store i32 %c, ptr addrspace(1) %sum
  %fewer = sub i32 %rounds, 1
  %result = tail call tailcc i32 @narrow(i32 %fewer, ptr addrspace(1) %sum)
  ret i32 %result
}

; It pops its own arguments.
define tailcc i32 @add([9 x i64] %padding, i32 %a, i32 %b) noinline {
  call void @rootle_poll()
  %sum = add i32 %a, %b
  ret i32 %sum
}

define i32 @main() {
  call i32 @rootle_init(ptr null)
  %two = call ptr addrspace(1) @box(i32 2)
  %forty = call tailcc i32 @narrow(i32 38, ptr addrspace(1) %two)
  %held = load i32, ptr addrspace(1) %two
  %answer = call tailcc i32 @add([9 x i64] zeroinitializer, i32 %forty, i32 %held)
  call i32 (ptr, ...) @printf(ptr @format, i32 %answer)
  ret i32 0
}
