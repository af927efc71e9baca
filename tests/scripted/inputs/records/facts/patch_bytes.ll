; With patch bytes there is no call, and the record's offset is the end of the nops.
; SHOWS: Record ID: 79,

define void @is_patched(%ref %a) #0 gc "statepoint-example" {
  call void @collect() "statepoint-id"="79" "statepoint-num-patch-bytes"="8"
  call void @expect_id(i64 79)
  call void @expect(%ref %a, i64 10)
  ret void
}

define void @has_nops_unpatched() #0 gc "statepoint-example" {
  %a = call %ref @new_object(i64 10)
  call void @collect() "statepoint-num-patch-bytes"="28"
  call void @is_patched(%ref %a)
  call void @expect(%ref %a, i64 10)
  ret void
}

define void @patch_bytes() #0 gc "statepoint-example" {
  call void @patch(i8* bitcast (void (%ref)* @is_patched to i8*))
  call void @has_nops_unpatched()
  ret void
}
