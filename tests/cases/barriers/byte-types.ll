; A reference moves as a byte type: into an old object, whole and in halves, and across a collection.
; ENV: ROOTLE_VERIFY=1
; MANAGED: ../soundness/inputs/boxes.ll
; LLVM: 23
; STDOUT: 1
; STDOUT: 2
; STDOUT: 3

declare i32 @rootle_init(ptr)
declare void @rootle_collect()
declare ptr addrspace(1) @box(i64)
declare void @show(ptr addrspace(1))
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect_minor()

define void @whole(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline {
  %word = load b64, ptr addrspace(1) %from
  store b64 %word, ptr addrspace(1) %to
  ret void
}

define void @halves(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline {
  %from_high = getelementptr i8, ptr addrspace(1) %from, i64 4
  %to_high = getelementptr i8, ptr addrspace(1) %to, i64 4
  %low = load b32, ptr addrspace(1) %from
  %high = load b32, ptr addrspace(1) %from_high
  store b32 %high, ptr addrspace(1) %to_high
  store b32 %low, ptr addrspace(1) %to
  ret void
}

define b64 @held(b64 %word) noinline {
  call void @rootle_collect()
  ret b64 %word
}

define void @into_old(i64 %number, ptr %copy) noinline {
  %old = call ptr addrspace(1) @rootle_alloc(i64 8, i64 1)
  call void @rootle_collect()
  %box = call ptr addrspace(1) @box(i64 %number)
  %young = call ptr addrspace(1) @rootle_alloc(i64 8, i64 1)
  store ptr addrspace(1) %box, ptr addrspace(1) %young
  call void %copy(ptr addrspace(1) %old, ptr addrspace(1) %young)
  call void @rootle_collect_minor()
  %moved = load ptr addrspace(1), ptr addrspace(1) %old
  call void @show(ptr addrspace(1) %moved)
  ret void
}

define i32 @main() {
  call i32 @rootle_init(ptr null)
  call void @into_old(i64 1, ptr @whole)
  call void @into_old(i64 2, ptr @halves)
  %box = call ptr addrspace(1) @box(i64 3)
  %word = bitcast ptr addrspace(1) %box to b64
  %same = call b64 @held(b64 %word)
  %again = bitcast b64 %same to ptr addrspace(1)
  call void @show(ptr addrspace(1) %again)
  ret i32 0
}
