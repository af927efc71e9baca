; One of each thing that a record can hold.

declare void @rootle_collect()
declare void @llvm.experimental.stackmap(i64, i32, ...)

define i64 @"derive \22quoted\22"(ptr addrspace(1) %p, i64 %index) uwtable gc "statepoint-example" {
  %field = getelementptr i64, ptr addrspace(1) %p, i64 %index
  call void @rootle_collect() "statepoint-id"="7" ["deopt"(i32 -5, i64 u0x123456789A, i64 %index)]
  %n = load i64, ptr addrspace(1) %field
  ret i64 %n
}

define <2 x ptr addrspace(1)> @dynamic(<2 x ptr addrspace(1)> %pair, i64 %n) uwtable gc "statepoint-example" {
  %buffer = alloca i8, i64 %n
  store volatile i8 0, ptr %buffer
  call void @rootle_collect()
  ret <2 x ptr addrspace(1)> %pair
}

define void @mapped(i32 %n) uwtable {
  %slot = alloca i64
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 9, i32 0, i32 %n, ptr %slot)
  call void @rootle_collect()
  ret void
}
