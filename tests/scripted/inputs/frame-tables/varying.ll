; Frames whose size varies, which llc refuses under "ocaml".
declare void @llvm.gcroot(ptr, ptr)
declare void @fill(ptr, i64)
declare void @rootle_collect()
declare void @report(ptr)
declare void @escape(ptr)

define void @dynamic(i64 %bytes) uwtable gc "erlang" {
  %root = alloca ptr
  call void @llvm.gcroot(ptr %root, ptr null)
  %buffer = alloca i8, i64 %bytes
  call void @escape(ptr %buffer)
  call void @fill(ptr %root, i64 6)
  call void @rootle_collect()
  call void @report(ptr %root)
  ret void
}

define void @realigned() uwtable gc "erlang" {
  %root = alloca ptr
  %aligned = alloca i8, align 64
  call void @llvm.gcroot(ptr %root, ptr null)
  call void @escape(ptr %aligned)
  call void @fill(ptr %root, i64 7)
  call void @rootle_collect()
  call void @report(ptr %root)
  ret void
}
