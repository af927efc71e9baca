; Each function holds its objects only in llvm.gcroot slots, and prints whether they moved. The test
; puts each strategy in place of "ocaml".
declare void @llvm.gcroot(ptr, ptr)
declare void @fill(ptr, i64)
declare void @rootle_collect()
declare void @collect_with_arguments(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64)
declare void @report(ptr)
declare void @escape(ptr)
declare void @managed(ptr)

define void @plain() uwtable gc "ocaml" {
  %first = alloca ptr
  %second = alloca ptr
  call void @llvm.gcroot(ptr %first, ptr null)
  call void @llvm.gcroot(ptr %second, ptr null)
  call void @fill(ptr %first, i64 1)
  call void @fill(ptr %second, i64 2)
  call void @managed(ptr @pushing)
  call void @report(ptr %first)
  call void @report(ptr %second)
  ret void
}

; The stack pointer is not where the table's offsets count from.
define void @pushing() uwtable gc "ocaml" {
  %root = alloca ptr
  call void @llvm.gcroot(ptr %root, ptr null)
  call void @fill(ptr %root, i64 3)
  call void @collect_with_arguments(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10)
  call void @report(ptr %root)
  call void @with_frame_pointer()
  ret void
}

; Offsets are negative, and too large for a signed 16-bit number.
define void @with_frame_pointer() uwtable "frame-pointer"="all" gc "ocaml" {
  %near = alloca ptr
  %padding = alloca [40000 x i8]
  %far = alloca ptr
  %more = alloca [64 x i8]
  call void @llvm.gcroot(ptr %near, ptr null)
  call void @llvm.gcroot(ptr %far, ptr null)
  call void @escape(ptr %padding)
  call void @escape(ptr %more)
  call void @fill(ptr %near, i64 4)
  call void @fill(ptr %far, i64 5)
  call void @rootle_collect()
  call void @report(ptr %near)
  call void @report(ptr %far)
  ret void
}
