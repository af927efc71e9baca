; An alloca is a Direct location after the pairs, and a relocated one is a pair of them too.
; SHOWS: #4: Direct
; SHOWS: #6: Direct
; SHOWS: #7: Direct

define void @lists_allocas(%ref %a, %ref %b, %ref %c) #0 gc "statepoint-example" {
  %first = alloca %ref
  %second = alloca %ref
  store %ref %a, %ref* %first
  store %ref %b, %ref* %second
  %token = call token (i64, i32, void ()*, i32, i32, ...) @llvm.experimental.gc.statepoint.p0f_isVoidf(i64 1, i32 0, void ()* elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) ["gc-live"(%ref* %first, %ref %c, %ref* %second)]
  %c.new = call %ref @llvm.experimental.gc.relocate.p1i64(token %token, i32 1, i32 1)
  %a.new = load volatile %ref, %ref* %first
  %b.new = load volatile %ref, %ref* %second
  call void @expect(%ref %a.new, i64 10)
  call void @expect(%ref %b.new, i64 20)
  call void @expect(%ref %c.new, i64 30)
  ret void
}

define void @relocates_an_alloca(%ref %a) #0 gc "statepoint-example" {
  %slot = alloca %ref
  store %ref %a, %ref* %slot
  %as_reference = addrspacecast %ref* %slot to %ref
  %token = call token (i64, i32, void ()*, i32, i32, ...) @llvm.experimental.gc.statepoint.p0f_isVoidf(i64 2, i32 0, void ()* elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) ["gc-live"(%ref %as_reference)]
  %same = call %ref @llvm.experimental.gc.relocate.p1i64(token %token, i32 0, i32 0)
  %place = bitcast %ref %same to %ref addrspace(1)*
  %a.new = load volatile %ref, %ref addrspace(1)* %place
  call void @expect(%ref %a.new, i64 40)
  ret void
}

define void @allocas() #0 gc "statepoint-example" {
  %a = call %ref @new_object(i64 10)
  %b = call %ref @new_object(i64 20)
  %c = call %ref @new_object(i64 30)
  call void @lists_allocas(%ref %a, %ref %b, %ref %c)
  %d = call %ref @new_object(i64 40)
  call void @relocates_an_alloca(%ref %d)
  ret void
}
