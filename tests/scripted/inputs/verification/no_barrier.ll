; Right in every way, but with no write barrier: it stores a new object into %holder.

declare ptr addrspace(1) @rootle_alloc(i64, i64)

define void @store_new(ptr addrspace(1) %holder, i64 %value) uwtable gc "statepoint-example" {
  %cell = call ptr addrspace(1) @rootle_alloc(i64 16, i64 1)
  %field = getelementptr i8, ptr addrspace(1) %cell, i64 8
  store i64 %value, ptr addrspace(1) %field
  store ptr addrspace(1) %cell, ptr addrspace(1) %holder
  ret void
}
