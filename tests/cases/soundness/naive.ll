; What LLVM alone would lose: aggregate values, vectors, an allocator that claims to touch no
; memory, slots made in a loop, and addresses compared across a call.
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; STDOUT: 3 7 11 5 6 1

%Pair = type { ptr addrspace(1), { i8, [2 x ptr addrspace(1)] } }

@format = constant [25 x i8] c"%ld %ld %ld %ld %ld %ld\0A\00"

declare i32 @rootle_init(ptr)
declare noalias ptr addrspace(1) @rootle_alloc(i64, i64) inaccessiblememonly nounwind willreturn
declare void @rootle_collect() inaccessiblememonly
declare i32 @printf(ptr, ...)

define ptr addrspace(1) @box(i64 %number) {
  %box = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i64 %number, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define %Pair @pair(i64 %a, i64 %b) noinline {
  %first = call ptr addrspace(1) @box(i64 %a)
  %half = insertvalue %Pair zeroinitializer, ptr addrspace(1) %first, 0
  %second = call ptr addrspace(1) @box(i64 %b)
  %whole = insertvalue %Pair %half, ptr addrspace(1) %second, 1, 1, 1
  call void @rootle_collect()
  ret %Pair %whole
}

define i64 @sum_chosen(i1 %first, %Pair %left, %Pair %right) noinline {
  %pair = select i1 %first, %Pair %left, %Pair %right
  call void @rootle_collect()
  %a = extractvalue %Pair %pair, 0
  %b = extractvalue %Pair %pair, 1, 1, 1
  %x = load i64, ptr addrspace(1) %a
  %y = load i64, ptr addrspace(1) %b
  %sum = add i64 %x, %y
  ret i64 %sum
}

define i64 @sum_lanes(<2 x ptr addrspace(1)> %lanes) noinline {
  call void @rootle_collect()
  %a = extractelement <2 x ptr addrspace(1)> %lanes, i32 0
  %b = extractelement <2 x ptr addrspace(1)> %lanes, i32 1
  %x = load i64, ptr addrspace(1) %a
  %y = load i64, ptr addrspace(1) %b
  %sum = add i64 %x, %y
  ret i64 %sum
}

define void @set(ptr %slot, i64 %number) noinline {
  %box = call ptr addrspace(1) @box(i64 %number)
  store ptr addrspace(1) %box, ptr %slot
  call void @rootle_collect()
  ret void
}

define i64 @slots_in_a_loop() noinline {
entry:
  br label %loop
loop:
  %number = phi i64 [ 1, %entry ], [ %next, %loop ]
  %total = phi i64 [ 0, %entry ], [ %more, %loop ]
  %slot = alloca ptr addrspace(1)
  call void @set(ptr %slot, i64 %number)
  %box = load ptr addrspace(1), ptr %slot
  %held = load i64, ptr addrspace(1) %box
  %more = add i64 %total, %held
  %next = add i64 %number, 1
  %again = icmp ule i64 %next, 3
  br i1 %again, label %loop, label %done
dead:
  %itself = getelementptr i8, ptr addrspace(1) %itself, i64 8
  br label %done
done:
  %result = phi i64 [ %more, %loop ], [ 0, %dead ]
  ret i64 %result
}

define i32 @main() {
  call i32 @rootle_init(ptr null)
  %left = call %Pair @pair(i64 1, i64 2)
  %right = call %Pair @pair(i64 3, i64 4)
  %three = call i64 @sum_chosen(i1 true, %Pair %left, %Pair %right)
  %seven = call i64 @sum_chosen(i1 false, %Pair %left, %Pair %right)

  %a = call ptr addrspace(1) @box(i64 5)
  %before = ptrtoint ptr addrspace(1) %a to i64
  %one_lane = insertelement <2 x ptr addrspace(1)> poison, ptr addrspace(1) %a, i32 0
  %b = call ptr addrspace(1) @box(i64 6)
  %after = ptrtoint ptr addrspace(1) %a to i64
  %lanes = insertelement <2 x ptr addrspace(1)> %one_lane, ptr addrspace(1) %b, i32 1
  %eleven = call i64 @sum_lanes(<2 x ptr addrspace(1)> %lanes)

  %five = load i64, ptr addrspace(1) %a
  %six = call i64 @slots_in_a_loop()
  %differs = icmp ne i64 %before, %after
  %moved = zext i1 %differs to i64
  call i32 (ptr, ...) @printf(ptr @format, i64 %three, i64 %seven, i64 %eleven, i64 %five, i64 %six, i64 %moved)
  ret i32 0
}
