; Calls a function with no stack map record, while an object is live. Returns the object's value.
declare ptr addrspace(1) @rootle_alloc(i64, i64)

define i64 @call_as_leaf(ptr %function, i64 %argument) noinline {
  %box = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i64 %argument, ptr addrspace(1) %box
  call void %function(i64 %argument) "gc-leaf-function"
  %value = load volatile i64, ptr addrspace(1) %box
  ret i64 %value
}
