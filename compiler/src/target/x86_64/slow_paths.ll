; Jumps through the GOT. A lazy PLT entry would clobber registers that preserve_mostcc keeps, and
; LLVM would hoist its own load of the address into a register that the fast path then saves.

define linkonce_odr hidden preserve_mostcc ptr addrspace(1) @rootle.alloc_slow(i64 %header) naked noinline uwtable {
  call void asm sideeffect "jmp *rootle_alloc_slow@GOTPCREL(%rip)", ""()
  unreachable
}

define linkonce_odr hidden preserve_mostcc void @rootle.poll_slow() naked noinline uwtable {
  call void asm sideeffect "jmp *rootle_poll_slow@GOTPCREL(%rip)", ""()
  unreachable
}

; Other threads see this processor's stores in their order.
define linkonce_odr void @rootle.order_stores() alwaysinline {
  ret void
}
