; References live across calls that a statepoint cannot make, or not on every target.
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; MANAGED: inputs/boxes.ll
; STDOUT: 1
; STDOUT: 2
; STDOUT: 3
; STDOUT: 4

declare i32 @rootle_init(ptr)
declare void @rootle_collect()
declare ptr addrspace(1) @box(i64)
declare void @show(ptr addrspace(1))
declare void @llvm.experimental.patchpoint.void(i64, i32, ptr, i32, ...)

define void @through_a_transition() noinline {
  %box = call ptr addrspace(1) @box(i64 1)
  call void @rootle_collect() [ "gc-transition"(i32 7) ]
  call void @show(ptr addrspace(1) %box)
  ret void
}

; The patchpoint is only padding, but could be patched to call anything.
define void @beside_a_patchpoint() noinline {
  %box = call ptr addrspace(1) @box(i64 2)
  %far = getelementptr i8, ptr addrspace(1) %box, i64 1000000
  call void (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.void(i64 9, i32 16, ptr null, i32 0)
  call void @rootle_collect()
  %near = getelementptr i8, ptr addrspace(1) %far, i64 -1000000
  call void @show(ptr addrspace(1) %near)
  ret void
}

define swiftcc void @fails(ptr swifterror %error) noinline {
  call void @rootle_collect()
  store ptr null, ptr %error
  ret void
}

define void @with_a_swift_error() noinline {
  %error = alloca swifterror ptr
  %box = call ptr addrspace(1) @box(i64 3)
  store ptr null, ptr %error
  call swiftcc void @fails(ptr swifterror %error)
  call void @show(ptr addrspace(1) %box)
  ret void
}

define void @fill(ptr addrspace(1) %object) noinline {
  %box = call ptr addrspace(1) @box(i64 4)
  store ptr addrspace(1) %box, ptr addrspace(1) %object
  call void @rootle_collect()
  ret void
}

define void @with_an_object_on_the_stack() noinline {
  %object = alloca [8 x i8], align 8, addrspace(1)
  call void @fill(ptr addrspace(1) %object)
  %box = load ptr addrspace(1), ptr addrspace(1) %object
  call void @show(ptr addrspace(1) %box)
  ret void
}

define i32 @main() {
  call i32 @rootle_init(ptr null)
  call void @through_a_transition()
  call void @beside_a_patchpoint()
  call void @with_a_swift_error()
  call void @with_an_object_on_the_stack()
  ret i32 0
}
