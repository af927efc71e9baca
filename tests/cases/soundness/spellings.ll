; Each way to spell "make this address a reference" gives one that follows its object.
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; MANAGED: inputs/boxes.ll
; VARIANT: default
; VARIANT: slots --roots=slots
; STDOUT: 1
; STDOUT: 2
; STDOUT: 3
; STDOUT: 4
; STDOUT: 5
; STDOUT: 6
; STDOUT: 7

declare i32 @rootle_init(ptr)
declare void @rootle_collect()
declare ptr addrspace(1) @box(i64)
declare void @show(ptr addrspace(1))

define i64 @address_of_new(i64 %number) noinline {
  %box = call ptr addrspace(1) @box(i64 %number)
  %address = ptrtoint ptr addrspace(1) %box to i64
  ret i64 %address
}

define i32 @main() {
  call i32 @rootle_init(ptr null)
  %a1 = call i64 @address_of_new(i64 1)
  %from_null = getelementptr i8, ptr addrspace(1) null, i64 %a1
  %a2 = call i64 @address_of_new(i64 2)
  %words = lshr i64 %a2, 3
  %scaled = getelementptr i64, ptr addrspace(1) null, i64 %words
  %a3 = call i64 @address_of_new(i64 3)
  %less = sub i64 %a3, 16
  %from_number = getelementptr i8, ptr addrspace(1) inttoptr (i64 16 to ptr addrspace(1)), i64 %less
  %a4 = call i64 @address_of_new(i64 4)
  %wide = zext i64 %a4 to i128
  %from_wide = inttoptr i128 %wide to ptr addrspace(1)
  %a5 = call i64 @address_of_new(i64 5)
  %plain = inttoptr i64 %a5 to ptr
  %from_plain = addrspacecast ptr %plain to ptr addrspace(1)
  %a6 = call i64 @address_of_new(i64 6)
  %lanes = insertelement <2 x i64> zeroinitializer, i64 %a6, i32 1
  %from_lanes = getelementptr i8, ptr addrspace(1) null, <2 x i64> %lanes
  %a7 = call i64 @address_of_new(i64 7)
  %narrow = trunc i64 %a7 to i48
  call void @rootle_collect()
  %from_narrow = inttoptr i48 %narrow to ptr addrspace(1)
  call void @rootle_collect()
  %lane = extractelement <2 x ptr addrspace(1)> %from_lanes, i32 1
  call void @show(ptr addrspace(1) %from_null)
  call void @show(ptr addrspace(1) %scaled)
  call void @show(ptr addrspace(1) %from_number)
  call void @show(ptr addrspace(1) %from_wide)
  call void @show(ptr addrspace(1) %from_plain)
  call void @show(ptr addrspace(1) %lane)
  call void @show(ptr addrspace(1) %from_narrow)
  ret i32 0
}
