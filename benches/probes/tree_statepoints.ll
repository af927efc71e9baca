; The functions of tree.h as a frontend writes them for statepoints: with no word of roots.

declare ptr addrspace(1) @rootle_alloc(i64, i64)

define ptr addrspace(1) @tree_build(i64 %depth) {
entry:
  %is_leaf = icmp eq i64 %depth, 0
  br i1 %is_leaf, label %leaf, label %branch
leaf:
  %childless = call ptr addrspace(1) @rootle_alloc(i64 16, i64 3)
  ret ptr addrspace(1) %childless
branch:
  %below = sub i64 %depth, 1
  %left = call ptr addrspace(1) @tree_build(i64 %below)
  %right = call ptr addrspace(1) @tree_build(i64 %below)
  %tree = call ptr addrspace(1) @rootle_alloc(i64 16, i64 3)
  %right_field = getelementptr i8, ptr addrspace(1) %tree, i64 8
  store ptr addrspace(1) %left, ptr addrspace(1) %tree
  store ptr addrspace(1) %right, ptr addrspace(1) %right_field
  ret ptr addrspace(1) %tree
}

define i64 @tree_count(ptr addrspace(1) %tree) {
entry:
  %left = load ptr addrspace(1), ptr addrspace(1) %tree
  %is_leaf = icmp eq ptr addrspace(1) %left, null
  br i1 %is_leaf, label %leaf, label %branch
leaf:
  ret i64 1
branch:
  %on_left = call i64 @tree_count(ptr addrspace(1) %left)
  %right_field = getelementptr i8, ptr addrspace(1) %tree, i64 8
  %right = load ptr addrspace(1), ptr addrspace(1) %right_field
  %on_right = call i64 @tree_count(ptr addrspace(1) %right)
  %below = add i64 %on_left, %on_right
  %nodes = add i64 %below, 1
  ret i64 %nodes
}
