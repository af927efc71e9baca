; llvm.ptrmask with a mask that clears the address gives tags, which stay as they are when the object
; moves. With a mask that is not known, or that keeps part of the address, the object stays.
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; MANAGED: inputs/boxes.ll
; STDOUT: 5
; STDOUT: 5
; STDOUT: 5
; STDOUT: 42
; STDOUT: 1

declare i32 @rootle_init(ptr)
declare void @rootle_collect()
declare ptr addrspace(1) @box(i64)
declare void @show(ptr addrspace(1))
declare void @print(i64)
declare ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1), i64)

define void @print_bits(ptr addrspace(1) %bits) noinline {
  %number = ptrtoint ptr addrspace(1) %bits to i64
  call void @print(i64 %number)
  ret void
}

define void @constant_mask(ptr addrspace(1) %tagged) noinline {
  %tag = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %tagged, i64 7)
  call void @rootle_collect()
  call void @print_bits(ptr addrspace(1) %tag)
  %again = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %tagged, i64 7)
  call void @print_bits(ptr addrspace(1) %again)
  ret void
}

define void @any_mask(ptr addrspace(1) %tagged, i64 %mask, ptr %use) noinline {
  %masked = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %tagged, i64 %mask)
  call void @rootle_collect()
  call void %use(ptr addrspace(1) %masked)
  ret void
}

define void @page_of(ptr addrspace(1) %tagged) noinline {
  %before = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %tagged, i64 -4096)
  call void @rootle_collect()
  %distance = call i64 @distance(ptr addrspace(1) %tagged, ptr addrspace(1) %before)
  %is_near = icmp ult i64 %distance, 4096
  %answer = zext i1 %is_near to i64
  call void @print(i64 %answer)
  ret void
}

define i64 @distance(ptr addrspace(1) %high, ptr addrspace(1) %low) noinline {
  %end = ptrtoint ptr addrspace(1) %high to i64
  %start = ptrtoint ptr addrspace(1) %low to i64
  %distance = sub i64 %end, %start
  ret i64 %distance
}

define i32 @main() {
  call i32 @rootle_init(ptr null)
  %box = call ptr addrspace(1) @box(i64 42)
  %tagged = getelementptr i8, ptr addrspace(1) %box, i64 5
  call void @constant_mask(ptr addrspace(1) %tagged)
  call void @any_mask(ptr addrspace(1) %tagged, i64 7, ptr @print_bits)
  call void @any_mask(ptr addrspace(1) %tagged, i64 -8, ptr @show)
  call void @page_of(ptr addrspace(1) %tagged)
  ret i32 0
}
