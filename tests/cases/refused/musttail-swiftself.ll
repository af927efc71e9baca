; Under swiftcc, LLVM restores the register of `swiftself` before it jumps.
; OPT: O2
; REFUSED: musttail-swiftself.ll:10: in function `forward`: a `musttail` call passes references
; REFUSED: cure: use the C convention
declare void @unknown()
declare swiftcc i64 @take(ptr addrspace(1) swiftself)

define swiftcc i64 @forward(ptr addrspace(1) swiftself %object) {
  call void @unknown()
  %result = musttail call swiftcc i64 @take(ptr addrspace(1) swiftself %object)
  ret i64 %result
}
