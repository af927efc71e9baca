; A GC transition sets flag 1, and its arguments are not in the record. llc aborts on it for AArch64.
; ARCH: x86_64
; SHOWS: #2: Constant 1,

define void @gc_transition() #0 gc "statepoint-example" {
  %a = call %ref @new_object(i64 10)
  call void @collect() ["gc-transition"(i64 7)]
  call void @expect(%ref %a, i64 10)
  ret void
}
