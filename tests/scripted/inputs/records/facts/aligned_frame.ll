; An over-aligned frame has its CFA relative to the frame pointer, and its slots to the stack pointer.
; SHOWS: stack size: 18446744073709551615
; SHOWS x86_64: Indirect [R#7 +
; SHOWS aarch64: Indirect [R#31 +

define void @aligned_frame() #0 gc "statepoint-example" {
  %aligned = alloca i64, align 256
  call void @escape(i64* %aligned)
  %a = call %ref @new_object(i64 10)
  %b = call %ref @new_object(i64 20)
  call void @collect()
  call void @expect(%ref %a, i64 10)
  call void @expect(%ref %b, i64 20)
  ret void
}
