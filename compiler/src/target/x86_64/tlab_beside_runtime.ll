; In the executable that holds the runtime, each access is one instruction with a fixed offset
; from %fs. It keeps no address, so a fiber that moves to another thread cannot use the old one's.
@{{tlab}} = external thread_local(localexec) global [{{tlab.size}} x i8], align 8

define linkonce_odr i64 @rootle.tlab() alwaysinline {
  ret i64 0
}

define linkonce_odr i64 @rootle.tlab_load(i64 %tlab, i64 %offset) alwaysinline {
  %field = getelementptr i8, ptr @{{tlab}}, i64 %offset
  %word = load i64, ptr %field, align 8
  ret i64 %word
}

define linkonce_odr void @rootle.tlab_store(i64 %tlab, i64 %offset, i64 %word) alwaysinline {
  %field = getelementptr i8, ptr @{{tlab}}, i64 %offset
  store i64 %word, ptr %field, align 8
  ret void
}
