; Pairs repeat, a base may have no pair of its own, and a derived slot can be the base of another.
; SHOWS: #7: Indirect

define void @lists_odd_pairs(%ref %base, %ref %second, %ref %far) #0 gc "statepoint-example" {
  %token = call token (i64, i32, void ()*, i32, i32, ...) @llvm.experimental.gc.statepoint.p0f_isVoidf(i64 1, i32 0, void ()* elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) ["gc-live"(%ref %base, %ref %second, %ref %far)]
  %second.new = call %ref @llvm.experimental.gc.relocate.p1i64(token %token, i32 0, i32 1)
  %second.again = call %ref @llvm.experimental.gc.relocate.p1i64(token %token, i32 0, i32 1)
  %far.new = call %ref @llvm.experimental.gc.relocate.p1i64(token %token, i32 1, i32 2)
  %far.again = call %ref @llvm.experimental.gc.relocate.p1i64(token %token, i32 1, i32 2)
  call void @expect(%ref %second.new, i64 11)
  call void @expect(%ref %second.again, i64 11)
  %back = getelementptr i64, %ref %far.new, i64 -2500
  call void @expect(%ref %back, i64 11)
  %back.again = getelementptr i64, %ref %far.again, i64 -2499
  call void @expect(%ref %back.again, i64 12)
  ret void
}

define void @pairs() #0 gc "statepoint-example" {
  %base = call %ref @new_object(i64 10)
  %second = getelementptr i64, %ref %base, i64 1
  %far = getelementptr i64, %ref %second, i64 2500
  call void @lists_odd_pairs(%ref %base, %ref %second, %ref %far)
  ret void
}
