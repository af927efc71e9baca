; Jumps through the GOT. A lazy PLT entry would clobber registers that preserve_mostcc keeps, and
; LLVM would hoist its own load of the address into a register that the fast path then saves.

define linkonce_odr hidden preserve_mostcc ptr addrspace(1) @rootle.alloc_slow(i64 %header) naked noinline uwtable {
  call void asm sideeffect "adrp x16, :got:rootle_alloc_slow\0Aldr x16, [x16, :got_lo12:rootle_alloc_slow]\0Abr x16", ""()
  unreachable
}

define linkonce_odr hidden preserve_mostcc void @rootle.poll_slow() naked noinline uwtable {
  call void asm sideeffect "adrp x16, :got:rootle_poll_slow\0Aldr x16, [x16, :got_lo12:rootle_poll_slow]\0Abr x16", ""()
  unreachable
}

; A thread that finds a new object through a plain store must also find its header and its zeros.
define linkonce_odr void @rootle.order_stores() alwaysinline {
  call void asm sideeffect "dmb ishst", "~{memory}"() nounwind
  ret void
}
