; As copy.c, for llc. The words in capitals are replaced for each object.

$hold = comdat any

declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()

define LINKAGE i64 @hold(i64 %n) noinline uwtable COMDAT gc "statepoint-example" {
  %padding = alloca [PADDING x i64]
  store volatile i64 %n, ptr %padding
  %object = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i64 %n, ptr addrspace(1) %object
  call void @rootle_collect()
  %value = load i64, ptr addrspace(1) %object
  ret i64 %value
}

define i64 @CALLER() uwtable {
  %value = call i64 @hold(i64 PADDING)
  ret i64 %value
}
