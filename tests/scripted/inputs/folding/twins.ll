; Two functions with the same machine code. The slot is a root in one of them alone.

declare void @rootle_collect()

define ptr addrspace(1) @keep_reference(ptr addrspace(1) %reference) unnamed_addr uwtable gc "statepoint-example" {
  call void @rootle_collect()
  ret ptr addrspace(1) %reference
}

define i64 @keep_integer(i64 %integer) unnamed_addr uwtable gc "statepoint-example" {
  %slot = alloca i64
  store volatile i64 %integer, ptr %slot
  call void @rootle_collect()
  %kept = load volatile i64, ptr %slot
  ret i64 %kept
}
