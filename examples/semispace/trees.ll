; Keeps one tree while it builds and drops others, on the collector in src/lib.rs.

@__LLVM_StackMaps = external hidden global i8
@format = private constant [15 x i8] c"%ld %ld nodes\0A\00"

declare void @semispace_register(ptr) "gc-leaf-function"
declare ptr addrspace(1) @semispace_new_node()
declare i32 @printf(ptr, ...) "gc-leaf-function"

define ptr addrspace(1) @build(i64 %depth) uwtable gc "statepoint-example" {
  %node = call ptr addrspace(1) @semispace_new_node()
  %is_leaf = icmp eq i64 %depth, 0
  br i1 %is_leaf, label %done, label %children
children:
  %below = sub i64 %depth, 1
  %second = getelementptr ptr addrspace(1), ptr addrspace(1) %node, i64 1
  %left = call ptr addrspace(1) @build(i64 %below)
  store ptr addrspace(1) %left, ptr addrspace(1) %node
  %right = call ptr addrspace(1) @build(i64 %below)
  store ptr addrspace(1) %right, ptr addrspace(1) %second
  br label %done
done:
  ret ptr addrspace(1) %node
}

define i64 @count(ptr addrspace(1) %node) uwtable "gc-leaf-function" {
  %is_null = icmp eq ptr addrspace(1) %node, null
  br i1 %is_null, label %none, label %some
none:
  ret i64 0
some:
  %second = getelementptr ptr addrspace(1), ptr addrspace(1) %node, i64 1
  %left = load ptr addrspace(1), ptr addrspace(1) %node
  %right = load ptr addrspace(1), ptr addrspace(1) %second
  %on_left = call i64 @count(ptr addrspace(1) %left)
  %on_right = call i64 @count(ptr addrspace(1) %right)
  %below = add i64 %on_left, %on_right
  %total = add i64 %below, 1
  ret i64 %total
}

define i32 @main() uwtable gc "statepoint-example" {
entry:
  call void @semispace_register(ptr @__LLVM_StackMaps)
  %kept = call ptr addrspace(1) @build(i64 10)
  br label %loop
loop:
  %so_far = phi i64 [ 0, %entry ], [ %dropped, %loop ]
  %tree = call ptr addrspace(1) @build(i64 9)
  %size = call i64 @count(ptr addrspace(1) %tree)
  %dropped = add i64 %so_far, %size
  %more = icmp ult i64 %dropped, 30000
  br i1 %more, label %loop, label %done
done:
  %kept_size = call i64 @count(ptr addrspace(1) %kept)
  call i32 (ptr, ...) @printf(ptr @format, i64 %kept_size, i64 %dropped)
  ret i32 0
}
