; A frame of more than 64 KiB.
; SHOWS: stack size: 160

define void @large_frame() #0 gc "statepoint-example" {
  %large = alloca i64, i64 20000
  call void @escape(i64* %large)
  %a = call %ref @new_object(i64 10)
  %b = call %ref @new_object(i64 20)
  call void @collect()
  call void @expect(%ref %a, i64 10)
  call void @expect(%ref %b, i64 20)
  ret void
}
