; IR that names a strategy, and IR that holds statepoints written by hand, with derived pointers,
; deopt values and an invoke.
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; STDOUT: 42

@format = constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare i32 @__gcc_personality_v0(...)
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.result.p1(token)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)

define ptr addrspace(1) @box(i32 %number) gc "coreclr" {
  %box = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i32 %number, ptr addrspace(1) %box
  call void @rootle_collect() [ "deopt"(i32 7, ptr addrspace(1) %box) ]
  ret ptr addrspace(1) %box
}

define i32 @by_hand() gc "statepoint-example" personality ptr @__gcc_personality_v0 {
  %first = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 1, i32 0, ptr elementtype(ptr addrspace(1) (i32)) @box, i32 1, i32 0, i32 21, i32 0, i32 0)
  %box = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %first)
  %far = getelementptr i8, ptr addrspace(1) %box, i64 20000
  %second = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2, i32 0, ptr elementtype(void ()) @rootle_collect, i32 0, i32 0, i32 0, i32 0) [ "deopt"(i32 9), "gc-live"(ptr addrspace(1) %box, ptr addrspace(1) %far) ]
  %box.2 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %second, i32 0, i32 0)
  %far.2 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %second, i32 0, i32 1)
  %third = invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 3, i32 0, ptr elementtype(void ()) @rootle_collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %box.2, ptr addrspace(1) %far.2) ]
      to label %returned unwind label %unwound
returned:
  %box.3 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %third, i32 0, i32 0)
  %far.3 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %third, i32 0, i32 1)
  %near = getelementptr i8, ptr addrspace(1) %far.3, i64 -20000
  %a = load i32, ptr addrspace(1) %box.3
  %b = load i32, ptr addrspace(1) %near
  %sum = add i32 %a, %b
  ret i32 %sum
unwound:
  %pad = landingpad token cleanup
  %box.4 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %pad, i32 0, i32 0)
  %c = load i32, ptr addrspace(1) %box.4
  ret i32 %c
}

define i32 @main() gc "a-strategy-of-the-frontend" {
  call i32 @rootle_init(ptr null)
  %sum = call i32 @by_hand()
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  ret i32 0
}
