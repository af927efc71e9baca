; A vector of references is one location, and a vector of derived pointers can have a scalar base.
; Older versions of llc crash on this for AArch64.
; SINCE aarch64: 19
; SHOWS: size: 16

define void @vectors() #0 gc "statepoint-example" {
  %a = call %ref @new_object(i64 10)
  %b = call %ref @new_object(i64 20)
  %half = insertelement <2 x %ref> zeroinitializer, %ref %a, i32 0
  %both = insertelement <2 x %ref> %half, %ref %b, i32 1
  %fields = getelementptr i64, <2 x %ref> %both, <2 x i64> <i64 1, i64 2>
  %spread = getelementptr i64, %ref %b, <2 x i64> <i64 0, i64 3>
  call void @collect()
  %first = extractelement <2 x %ref> %half, i32 0
  call void @expect(%ref %first, i64 10)
  %second = extractelement <2 x %ref> %both, i32 1
  call void @expect(%ref %second, i64 20)
  %field = extractelement <2 x %ref> %fields, i32 1
  call void @expect(%ref %field, i64 22)
  %last = extractelement <2 x %ref> %spread, i32 1
  call void @expect(%ref %last, i64 23)
  ret void
}
