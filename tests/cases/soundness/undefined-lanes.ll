; A vector of references with lanes that were never set is live across a collection.
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; STDOUT: 42

@stale = global i64 0
@format = constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()

; Leaves an object's old address where the next frame will be.
define void @litter() noinline {
  %words = alloca <64 x i64>, align 8
  %stale = load i64, ptr @stale
  %first = insertelement <64 x i64> poison, i64 %stale, i32 0
  %all = shufflevector <64 x i64> %first, <64 x i64> poison, <64 x i32> zeroinitializer
  store volatile <64 x i64> %all, ptr %words, align 8
  ret void
}

define void @widen(ptr addrspace(1) %array) noinline {
  %pair = load volatile <2 x ptr addrspace(1)>, ptr addrspace(1) %array, align 8
  %wide = shufflevector <2 x ptr addrspace(1)> %pair, <2 x ptr addrspace(1)> poison, <4 x i32> <i32 1, i32 0, i32 poison, i32 poison>
  call void @rootle_collect()
  %third = insertelement <4 x ptr addrspace(1)> %wide, ptr addrspace(1) %array, i32 2
  %whole = insertelement <4 x ptr addrspace(1)> %third, ptr addrspace(1) %array, i32 3
  store volatile <4 x ptr addrspace(1)> %whole, ptr addrspace(1) %array, align 8
  ret void
}

define i32 @main() {
  call i32 @rootle_init(ptr null)
  %box = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i32 42, ptr addrspace(1) %box
  %address = ptrtoint ptr addrspace(1) %box to i64
  store i64 %address, ptr @stale
  %array = call ptr addrspace(1) @rootle_alloc(i64 32, i64 15)
  store ptr addrspace(1) %box, ptr addrspace(1) %array
  call void @litter()
  call void @widen(ptr addrspace(1) %array)
  %second = getelementptr ptr addrspace(1), ptr addrspace(1) %array, i64 1
  %moved = load ptr addrspace(1), ptr addrspace(1) %second
  %answer = load i32, ptr addrspace(1) %moved
  call i32 (ptr, ...) @printf(ptr @format, i32 %answer)
  ret i32 0
}
