; Builds the list 1, 2, ... 100, and adds it up. It names no target, as many frontends do not.
declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @prepend(i64, ptr addrspace(1))
declare i64 @value_of(ptr addrspace(1))
declare ptr addrspace(1) @rest_of(ptr addrspace(1))
declare void @show(i64, ptr addrspace(1))

define i32 @main() {
entry:
  call i32 @rootle_init(ptr null)
  br label %build
build:
  %number = phi i64 [100, %entry], [%lower, %build]
  %tail = phi ptr addrspace(1) [null, %entry], [%list, %build]
  %list = call ptr addrspace(1) @prepend(i64 %number, ptr addrspace(1) %tail)
  %lower = sub i64 %number, 1
  %is_built = icmp eq i64 %lower, 0
  br i1 %is_built, label %add, label %build
add:
  %cell = phi ptr addrspace(1) [%list, %build], [%next, %add]
  %so_far = phi i64 [0, %build], [%total, %add]
  %value = call i64 @value_of(ptr addrspace(1) %cell)
  %total = add i64 %so_far, %value
  %next = call ptr addrspace(1) @rest_of(ptr addrspace(1) %cell)
  %is_added = icmp eq ptr addrspace(1) %next, null
  br i1 %is_added, label %done, label %add
done:
  call void @show(i64 %total, ptr addrspace(1) %list)
  ret i32 0
}
