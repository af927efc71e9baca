; Goes before each file of facts/. Pointers are typed, since LLVM 14 can rewrite no others.
; driver.c defines the functions.

%ref = type i64 addrspace(1)*

declare %ref @new_object(i64)
declare void @collect()
declare void @collect_and_throw()
declare void @expect(%ref, i64) "gc-leaf-function"
declare void @expect_equal(i64, i64) "gc-leaf-function"
declare void @expect_id(i64) "gc-leaf-function"
declare void @expect_deopt(i64, i64) "gc-leaf-function"
declare void @escape(i64*) "gc-leaf-function"
declare i64 @opaque(i64) "gc-leaf-function"
declare i64 @address_of(%ref) "gc-leaf-function"
declare void @patch(i8*) "gc-leaf-function"

declare token @llvm.experimental.gc.statepoint.p0f_isVoidf(i64, i32, void ()*, i32, i32, ...)
declare %ref @llvm.experimental.gc.relocate.p1i64(token, i32, i32)

attributes #0 = { noinline uwtable }

