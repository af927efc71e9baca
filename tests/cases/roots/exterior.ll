; Pointers 20,000 bytes before and after an object move with it, though its base is never used again.
; VARIANT: default
; VARIANT: derived-pairs -mllvm -spp-rematerialization-threshold=0
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; STDOUT: 11 22

; Volatile loads of this keep the optimiser from undoing the arithmetic.
@distance = global i64 20000
@format = private constant [9 x i8] c"%ld %ld\0A\00"

declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare i32 @printf(ptr, ...)

define i32 @main() {
entry:
  call i32 @rootle_init(ptr null)
  %ahead = load volatile i64, ptr @distance
  %behind = sub i64 0, %ahead
  %first = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i64 11, ptr addrspace(1) %first
  %before.start = getelementptr i8, ptr addrspace(1) %first, i64 %behind
  %second = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i64 22, ptr addrspace(1) %second
  %after.start = getelementptr i8, ptr addrspace(1) %second, i64 %ahead
  br label %loop

loop: ; The pointers change each time round, so LLVM cannot recompute them from their bases.
  %round = phi i64 [ 0, %entry ], [ %next, %loop ]
  %before = phi ptr addrspace(1) [ %before.start, %entry ], [ %before.next, %loop ]
  %after = phi ptr addrspace(1) [ %after.start, %entry ], [ %after.next, %loop ]
  call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  %distance = load volatile i64, ptr @distance
  %nothing = sub i64 %distance, 20000
  %before.next = getelementptr i8, ptr addrspace(1) %before, i64 %nothing
  %after.next = getelementptr i8, ptr addrspace(1) %after, i64 %nothing
  %next = add i64 %round, 1
  %more = icmp ult i64 %next, 20
  br i1 %more, label %loop, label %done

done:
  %back = sub i64 0, %distance
  %first.again = getelementptr i8, ptr addrspace(1) %before.next, i64 %distance
  %second.again = getelementptr i8, ptr addrspace(1) %after.next, i64 %back
  %x = load i64, ptr addrspace(1) %first.again
  %y = load i64, ptr addrspace(1) %second.again
  call i32 (ptr, ...) @printf(ptr @format, i64 %x, i64 %y)
  ret i32 0
}
