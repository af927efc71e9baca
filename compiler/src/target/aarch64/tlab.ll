; The address of this thread's rootle_tlab. A fiber may move to another thread at any call, so the
; asm has side effects and reads memory: LLVM would keep one reading of tpidr_el0 for the whole function.
define linkonce_odr i64 @rootle.tlab() alwaysinline {
  %parts = call { i64, i64 } asm sideeffect "mrs $0, tpidr_el0\0Aadrp $1, :gottprel:{{tlab}}\0Aldr $1, [$1, :gottprel_lo12:{{tlab}}]", "=r,=r"() nounwind memory(inaccessiblemem: read)
  %thread = extractvalue { i64, i64 } %parts, 0
  %offset = extractvalue { i64, i64 } %parts, 1
  %address = add i64 %thread, %offset
  ret i64 %address
}

define linkonce_odr i64 @rootle.tlab_load(i64 %tlab, i64 %offset) alwaysinline {
  %start = inttoptr i64 %tlab to ptr
  %field = getelementptr i8, ptr %start, i64 %offset
  %word = load i64, ptr %field, align 8
  ret i64 %word
}

define linkonce_odr void @rootle.tlab_store(i64 %tlab, i64 %offset, i64 %word) alwaysinline {
  %start = inttoptr i64 %tlab to ptr
  %field = getelementptr i8, ptr %start, i64 %offset
  store i64 %word, ptr %field, align 8
  ret void
}
