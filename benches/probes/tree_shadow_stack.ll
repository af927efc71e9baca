; The functions of tree.h for the shadow stack: each reference that is live
; across a call is kept in a slot declared with llvm.gcroot, and read again after it.

declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @llvm.gcroot(ptr, ptr)

define ptr addrspace(1) @tree_build(i64 %depth) gc "shadow-stack" {
entry:
  %left_root = alloca ptr addrspace(1)
  %right_root = alloca ptr addrspace(1)
  call void @llvm.gcroot(ptr %left_root, ptr null)
  call void @llvm.gcroot(ptr %right_root, ptr null)
  %is_leaf = icmp eq i64 %depth, 0
  br i1 %is_leaf, label %leaf, label %branch
leaf:
  %childless = call ptr addrspace(1) @rootle_alloc(i64 16, i64 3)
  ret ptr addrspace(1) %childless
branch:
  %below = sub i64 %depth, 1
  %new_left = call ptr addrspace(1) @tree_build(i64 %below)
  store ptr addrspace(1) %new_left, ptr %left_root
  %new_right = call ptr addrspace(1) @tree_build(i64 %below)
  store ptr addrspace(1) %new_right, ptr %right_root
  %tree = call ptr addrspace(1) @rootle_alloc(i64 16, i64 3)
  %left = load ptr addrspace(1), ptr %left_root
  %right = load ptr addrspace(1), ptr %right_root
  %right_field = getelementptr i8, ptr addrspace(1) %tree, i64 8
  store ptr addrspace(1) %left, ptr addrspace(1) %tree
  store ptr addrspace(1) %right, ptr addrspace(1) %right_field
  ret ptr addrspace(1) %tree
}

define i64 @tree_count(ptr addrspace(1) %argument) gc "shadow-stack" {
entry:
  %tree_root = alloca ptr addrspace(1)
  call void @llvm.gcroot(ptr %tree_root, ptr null)
  store ptr addrspace(1) %argument, ptr %tree_root
  %left = load ptr addrspace(1), ptr addrspace(1) %argument
  %is_leaf = icmp eq ptr addrspace(1) %left, null
  br i1 %is_leaf, label %leaf, label %branch
leaf:
  ret i64 1
branch:
  %on_left = call i64 @tree_count(ptr addrspace(1) %left)
  %tree = load ptr addrspace(1), ptr %tree_root
  %right_field = getelementptr i8, ptr addrspace(1) %tree, i64 8
  %right = load ptr addrspace(1), ptr addrspace(1) %right_field
  %on_right = call i64 @tree_count(ptr addrspace(1) %right)
  %below = add i64 %on_left, %on_right
  %nodes = add i64 %below, 1
  ret i64 %nodes
}
