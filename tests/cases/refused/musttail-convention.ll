; LLVM restores a preserve_mostcc function's argument registers before it jumps.
; OPT: O2
; REFUSED: musttail-convention.ll:10: in function `forward`: a `musttail` call passes references
; REFUSED: cure: use the C convention
declare void @unknown()
declare preserve_mostcc i64 @take(ptr addrspace(1))

define preserve_mostcc i64 @forward(ptr addrspace(1) %object) {
  call void @unknown()
  %result = musttail call preserve_mostcc i64 @take(ptr addrspace(1) %object)
  ret i64 %result
}
