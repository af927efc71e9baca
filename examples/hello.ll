; What a frontend emits: references are `ptr addrspace(1)`, and nothing else mentions roots.
;
;   ROOTLE_LOG=1 rootle run examples/hello.ll

%Cell = type { ptr addrspace(1), i64 }

@message = private constant [23 x i8] c"The list sums to %ld.\0A\00"

declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare i32 @printf(ptr, ...)

define ptr addrspace(1) @count_to(i64 %length) {
entry:
  br label %loop
loop:
  %list = phi ptr addrspace(1) [ null, %entry ], [ %cell, %loop ]
  %value = phi i64 [ %length, %entry ], [ %lower, %loop ]
  ; 16 bytes, of which word 0 holds a reference. %list may move during this call.
  %cell = call ptr addrspace(1) @rootle_alloc(i64 16, i64 1)
  store ptr addrspace(1) %list, ptr addrspace(1) %cell
  %value.field = getelementptr %Cell, ptr addrspace(1) %cell, i32 0, i32 1
  store i64 %value, ptr addrspace(1) %value.field
  %lower = sub i64 %value, 1
  %more = icmp sgt i64 %lower, 0
  br i1 %more, label %loop, label %done
done:
  ret ptr addrspace(1) %cell
}

define i64 @sum(ptr addrspace(1) %list) {
entry:
  %empty = icmp eq ptr addrspace(1) %list, null
  br i1 %empty, label %none, label %some
none:
  ret i64 0
some:
  %next = load ptr addrspace(1), ptr addrspace(1) %list
  %rest = call i64 @sum(ptr addrspace(1) %next)
  %value.field = getelementptr %Cell, ptr addrspace(1) %list, i32 0, i32 1
  %value = load i64, ptr addrspace(1) %value.field
  %total = add i64 %value, %rest
  ret i64 %total
}

define i32 @main() {
  call i32 @rootle_init(ptr null)
  %list = call ptr addrspace(1) @count_to(i64 100)
  call void @rootle_collect()
  %total = call i64 @sum(ptr addrspace(1) %list)
  call i32 (ptr, ...) @printf(ptr @message, i64 %total)
  ret i32 0
}
