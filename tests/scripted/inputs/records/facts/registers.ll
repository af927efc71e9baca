; Roots in callee-saved registers are rewritten where a later frame, or the entry stub, saved them.
; LLC: -max-registers-for-gc-values=16 -fixup-allow-gcptr-in-csr
; SHOWS x86_64: Register R#3,
; SHOWS x86_64: Register R#15,
; SHOWS aarch64: Register R#19,

define void @saves_two() #0 gc "statepoint-example" {
  %r0 = call %ref @new_object(i64 100)
  %r1 = call %ref @new_object(i64 110)
  call void @collect()
  call void @expect(%ref %r0, i64 100)
  call void @expect(%ref %r1, i64 110)
  ret void
}

define void @saves_none() #0 gc "statepoint-example" {
  call void @saves_two()
  ret void
}

define void @registers() #0 gc "statepoint-example" {
  %r0 = call %ref @new_object(i64 10)
  %r1 = call %ref @new_object(i64 20)
  %r2 = call %ref @new_object(i64 30)
  %r3 = call %ref @new_object(i64 40)
  %r4 = call %ref @new_object(i64 50)
  %r5 = call %ref @new_object(i64 60)
  call void @saves_none()
  call void @collect()
  call void @expect(%ref %r0, i64 10)
  call void @expect(%ref %r1, i64 20)
  call void @expect(%ref %r2, i64 30)
  call void @expect(%ref %r3, i64 40)
  call void @expect(%ref %r4, i64 50)
  call void @expect(%ref %r5, i64 60)
  ret void
}
