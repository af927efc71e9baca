; With no debug information, the line is that of the IR.
; OPT: O2
; REFUSED: integer-in-ir.ll:9: in function `disguise`: an integer is turned back
declare void @unknown()

define ptr addrspace(1) @disguise(ptr addrspace(1) %object) {
  %address = ptrtoint ptr addrspace(1) %object to i64
  call void @unknown()
  %again = inttoptr i64 %address to ptr addrspace(1)
  ret ptr addrspace(1) %again
}
