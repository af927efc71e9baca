; coldcc preserves argument registers too. llc 22 refuses it for AArch64.
; ARCH: x86_64
; LLC: -max-registers-for-gc-values=16 -fixup-allow-gcptr-in-csr
; SHOWS: Register R#5,

define coldcc void @is_cold() #0 gc "statepoint-example" {
  call void @collect()
  ret void
}

define void @cold_convention() #0 gc "statepoint-example" {
  %a = call %ref @new_object(i64 10)
  call coldcc void @is_cold()
  call void @expect(%ref %a, i64 10)
  ret void
}
