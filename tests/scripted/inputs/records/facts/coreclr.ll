; The strategy `coreclr` gives the same records.
; SHOWS: Record ID: 2882400000,

define void @coreclr() #0 gc "coreclr" {
  %a = call %ref @new_object(i64 10)
  %b = call %ref @new_object(i64 20)
  call void @collect()
  call void @expect(%ref %a, i64 10)
  call void @expect(%ref %b, i64 20)
  ret void
}
