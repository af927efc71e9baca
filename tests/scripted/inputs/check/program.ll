; Right, if it is rewritten. `with_root` and `without_root` have equal code and different roots.

declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()

define internal void @with_root(ptr addrspace(1) %p) noinline uwtable gc "statepoint-example" {
  call void @rootle_collect() ["deopt"(ptr addrspace(1) %p)]
  ret void
}

define internal void @without_root(i64 %n) noinline uwtable gc "statepoint-example" {
  call void @rootle_collect() ["deopt"(i64 %n)]
  ret void
}

define i32 @main(i64 %n) uwtable gc "statepoint-example" {
  call i32 @rootle_init(ptr null)
  %new = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  call void @with_root(ptr addrspace(1) %new)
  call void @without_root(i64 %n)
  %status = load i32, ptr addrspace(1) %new
  ret i32 %status
}
