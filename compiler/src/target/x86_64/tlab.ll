; rootle_tlab is named by its offset from %fs, which is the same on every thread, so a fiber that
; moves to another thread cannot keep the old one's. The asm has side effects only so that the
; offset, which costs nothing to make again, is not held in a callee-saved register.
define linkonce_odr i64 @rootle.tlab() alwaysinline {
  %offset = call i64 asm sideeffect "movq {{tlab}}@gottpoff(%rip), $0", "=r"() nounwind memory(none)
  ret i64 %offset
}

define linkonce_odr i64 @rootle.tlab_load(i64 %tlab, i64 %offset) alwaysinline {
  %start = inttoptr i64 %tlab to ptr addrspace(257)
  %field = getelementptr i8, ptr addrspace(257) %start, i64 %offset
  %word = load i64, ptr addrspace(257) %field, align 8
  ret i64 %word
}

define linkonce_odr void @rootle.tlab_store(i64 %tlab, i64 %offset, i64 %word) alwaysinline {
  %start = inttoptr i64 %tlab to ptr addrspace(257)
  %field = getelementptr i8, ptr addrspace(257) %start, i64 %offset
  store i64 %word, ptr addrspace(257) %field, align 8
  ret void
}
