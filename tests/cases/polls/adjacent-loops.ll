; One counted loop leaves straight for the header of the next, and both run in strips.
; OPT: O0
; ENV: ROOTLE_VERIFY=1
; STDOUT: 30000

@format = constant [5 x i8] c"%ld\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()

define void @count(ptr addrspace(1) %total, i64 %middle, i64 %end) noinline {
entry:
  br label %first
first:
  %i = phi i64 [ 0, %entry ], [ %next_i, %first ]
  %next_i = add i64 %i, 1
  %more_i = icmp ne i64 %next_i, %middle
  br i1 %more_i, label %first, label %second
second:
  %j = phi i64 [ %next_i, %first ], [ %next_j, %second ]
  %next_j = add i64 %j, 1
  store i64 %next_j, ptr addrspace(1) %total
  %more_j = icmp ne i64 %next_j, %end
  br i1 %more_j, label %second, label %done
done:
  ret void
}

define i32 @main() {
  call i32 @rootle_init(ptr null)
  %total = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  call void @count(ptr addrspace(1) %total, i64 10000, i64 30000)
  call void @rootle_collect()
  %answer = load i64, ptr addrspace(1) %total
  call i32 (ptr, ...) @printf(ptr @format, i64 %answer)
  ret i32 0
}
