; A vector is read as a member of a struct that is aligned to only 8 bytes, as heap objects are.
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; MANAGED: inputs/boxes.ll
; OPT: O2
; LLVM: 19 22 23
; STDOUT: 7
; STDOUT: 7

declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare void @print(i64)

define <2 x i64> @first_member(ptr addrspace(1) %place) noinline {
  %whole = load { <2 x i64>, i64, [0 x i64] }, ptr addrspace(1) %place, align 8
  %member = extractvalue { <2 x i64>, i64, [0 x i64] } %whole, 0
  ret <2 x i64> %member
}

define void @print_lane(ptr addrspace(1) %place) noinline {
  store i64 7, ptr addrspace(1) %place
  call void @rootle_collect()
  %member = call <2 x i64> @first_member(ptr addrspace(1) %place)
  %lane = extractelement <2 x i64> %member, i32 0
  call void @print(i64 %lane)
  ret void
}

; One of the two places is not aligned to 16. The object is too large to move.
define i32 @main() {
  call i32 @rootle_init(ptr null)
  %small = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  %object = call ptr addrspace(1) @rootle_alloc(i64 10000, i64 0)
  %next = getelementptr i8, ptr addrspace(1) %object, i64 8
  call void @print_lane(ptr addrspace(1) %object)
  call void @print_lane(ptr addrspace(1) %next)
  store volatile i64 0, ptr addrspace(1) %small
  ret i32 0
}
