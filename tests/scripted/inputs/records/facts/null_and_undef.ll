; A base can be null while its derived pointer is not, and undef is the constant 0xFEFEFEFE.
; SHOWS: 4278124286

define void @derives_from_null(%ref %nothing, %ref %live) #0 gc "statepoint-example" {
  %field = getelementptr i64, %ref %nothing, i64 3
  %token = call token (i64, i32, void ()*, i32, i32, ...) @llvm.experimental.gc.statepoint.p0f_isVoidf(i64 1, i32 0, void ()* elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) ["gc-live"(%ref %nothing, %ref %field, %ref undef, %ref %live)]
  %field.new = call %ref @llvm.experimental.gc.relocate.p1i64(token %token, i32 0, i32 1)
  %undefined = call %ref @llvm.experimental.gc.relocate.p1i64(token %token, i32 2, i32 2)
  %live.new = call %ref @llvm.experimental.gc.relocate.p1i64(token %token, i32 3, i32 3)
  %address = call i64 @address_of(%ref %field.new)
  call void @expect_equal(i64 %address, i64 24)
  call void @expect(%ref %live.new, i64 10)
  ret void
}

define void @null_and_undef() #0 gc "statepoint-example" {
  %live = call %ref @new_object(i64 10)
  call void @derives_from_null(%ref null, %ref %live)
  ret void
}
