; A frame of dynamic size has no size in the map, and its slots are relative to the frame pointer.
; SHOWS: stack size: 18446744073709551615
; SHOWS x86_64: Indirect [R#6 + -
; SHOWS aarch64: Indirect [R#29 +

define void @dynamic_frame() #0 gc "statepoint-example" {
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
