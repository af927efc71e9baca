; A frame that is both dynamic and over-aligned has its slots relative to a third register.
; SHOWS x86_64: Indirect [R#3 +
; SHOWS aarch64: Indirect [R#19 +

define void @dynamic_aligned_frame() #0 gc "statepoint-example" {
  %aligned = alloca i64, align 256
  call void @escape(i64* %aligned)
  %words = call i64 @opaque(i64 37)
  %dynamic = alloca i64, i64 %words
  call void @escape(i64* %dynamic)
  %a = call %ref @new_object(i64 10)
  %b = call %ref @new_object(i64 20)
  call void @collect()
  call void @expect(%ref %a, i64 10)
  call void @expect(%ref %b, i64 20)
  ret void
}
