; The allocator is declared without its bitmap.
; OPT: O2
; REFUSED: allocator-signature.ll:8: in function `make`: `rootle_alloc` is called as
; REFUSED: cure: declare it as rootle.h does
declare ptr addrspace(1) @rootle_alloc(i64)

define ptr addrspace(1) @make() {
  %object = call ptr addrspace(1) @rootle_alloc(i64 8)
  ret ptr addrspace(1) %object
}
