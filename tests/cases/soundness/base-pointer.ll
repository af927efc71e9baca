; A realigned frame of variable size is found from a register that a preserve_nonecc callee does not keep.
; ARCH: x86_64
; LLVM: 19 22
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; STDOUT: 42
@format = private constant [5 x i8] c"%ld\0A\00"
; The frame pins its own objects, so this one shows that others move.
@bystander = global ptr addrspace(1) null

declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare i32 @printf(ptr, ...)

define preserve_nonecc i64 @read_later(ptr addrspace(1) %box) noinline {
  call void asm sideeffect "xor %ebx, %ebx", "~{rbx},~{flags}"()
  call void @rootle_collect()
  %number = load i64, ptr addrspace(1) %box
  ret i64 %number
}

define void @make_bystander() noinline {
  %object = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store ptr addrspace(1) %object, ptr @bystander
  ret void
}

define i32 @main(i32 %count) {
  %aligned = alloca i64, align 64
  %sized = alloca i64, i32 %count
  store volatile i64 0, ptr %aligned
  store volatile i64 0, ptr %sized
  call i32 @rootle_init(ptr null)
  call void @make_bystander()
  %kept = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i64 21, ptr addrspace(1) %kept
  %first = call preserve_nonecc i64 @read_later(ptr addrspace(1) %kept)
  %second = load i64, ptr addrspace(1) %kept
  %sum = add i64 %first, %second
  call i32 (ptr, ...) @printf(ptr @format, i64 %sum)
  ret i32 0
}
