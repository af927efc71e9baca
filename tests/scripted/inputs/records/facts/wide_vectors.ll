; With AVX a location is 32 bytes wide.
; ARCH: x86_64
; SHOWS: size: 32

define void @wide_vectors() "target-features"="+avx" #0 gc "statepoint-example" {
  %a = call %ref @new_object(i64 10)
  %b = call %ref @new_object(i64 20)
  %half = insertelement <4 x %ref> zeroinitializer, %ref %a, i32 1
  %both = insertelement <4 x %ref> %half, %ref %b, i32 3
  call void @collect()
  %second = extractelement <4 x %ref> %both, i32 1
  call void @expect(%ref %second, i64 10)
  %last = extractelement <4 x %ref> %both, i32 3
  call void @expect(%ref %last, i64 20)
  ret void
}
