; Results of several members: one whose second member is then called, and ones too wide for registers.
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; MANAGED: inputs/boxes.ll
; LLVM: 19 22 23
; STDOUT: 1
; STDOUT: 2
; STDOUT: 3
; STDOUT: 4
; STDOUT: 5

declare i32 @rootle_init(ptr)
declare void @rootle_collect()
declare ptr addrspace(1) @box(i64)
declare void @show(ptr addrspace(1))
declare void @print(i64)

define { ptr addrspace(1), ptr } @closure(i64 %number, ptr %code) noinline {
  %environment = call ptr addrspace(1) @box(i64 %number)
  %half = insertvalue { ptr addrspace(1), ptr } poison, ptr addrspace(1) %environment, 0
  %closure = insertvalue { ptr addrspace(1), ptr } %half, ptr %code, 1
  ret { ptr addrspace(1), ptr } %closure
}

define [2 x i64] @numbers(i64 %number, i64 %code) noinline {
  call void @rootle_collect()
  %half = insertvalue [2 x i64] poison, i64 %number, 0
  %both = insertvalue [2 x i64] %half, i64 %code, 1
  ret [2 x i64] %both
}

define { i128, i128 } @wide(i128 %number) noinline {
  call void @rootle_collect()
  %half = insertvalue { i128, i128 } poison, i128 %number, 0
  %both = insertvalue { i128, i128 } %half, i128 %number, 1
  ret { i128, i128 } %both
}

define i256 @wider(i256 %number) noinline {
  call void @rootle_collect()
  %high = shl i256 %number, 192
  ret i256 %high
}

define <3 x ptr addrspace(1)> @three(i64 %number) noinline {
  %box = call ptr addrspace(1) @box(i64 %number)
  %lanes = insertelement <3 x ptr addrspace(1)> zeroinitializer, ptr addrspace(1) %box, i32 2
  ret <3 x ptr addrspace(1)> %lanes
}

define i32 @main() {
  call i32 @rootle_init(ptr null)
  %closure = call { ptr addrspace(1), ptr } @closure(i64 1, ptr @show)
  %environment = extractvalue { ptr addrspace(1), ptr } %closure, 0
  %code = extractvalue { ptr addrspace(1), ptr } %closure, 1
  call void %code(ptr addrspace(1) %environment)

  %both = call [2 x i64] @numbers(i64 2, i64 ptrtoint (ptr @print to i64))
  %number = extractvalue [2 x i64] %both, 0
  %address = extractvalue [2 x i64] %both, 1
  %function = inttoptr i64 %address to ptr
  call void %function(i64 %number)

  %pair = call { i128, i128 } @wide(i128 3)
  %second = extractvalue { i128, i128 } %pair, 1
  %low = trunc i128 %second to i64
  call void @print(i64 %low)

  %shifted = call i256 @wider(i256 4)
  %back = lshr i256 %shifted, 192
  %top = trunc i256 %back to i64
  call void @print(i64 %top)

  %lanes = call <3 x ptr addrspace(1)> @three(i64 5)
  call void @rootle_collect()
  %last = extractelement <3 x ptr addrspace(1)> %lanes, i32 2
  call void @show(ptr addrspace(1) %last)
  ret i32 0
}
