; Records of stackmap and patchpoint lie among the statepoints, untagged, even at the same offset.
; SHOWS: Record ID: 501,
; SHOWS: Record ID: 502,
; SHOWS: Record ID: 503,

declare void @llvm.experimental.stackmap(i64, i32, ...)
declare void @llvm.experimental.patchpoint.void(i64, i32, i8*, i32, ...)

; A function with no statepoint is foreign, whatever other records it has.
define void @has_only_a_stackmap(i64 %number) #0 {
  call void @collect()
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 504, i32 0, i64 %number)
  ret void
}

define void @other_records() #0 gc "statepoint-example" {
  %a = call %ref @new_object(i64 10)
  %number = call i64 @opaque(i64 12345)
  call void (i64, i32, i8*, i32, ...) @llvm.experimental.patchpoint.void(i64 501, i32 16, i8* null, i32 0, i64 %number) "gc-leaf-function"
  call void @collect() "statepoint-id"="500"
  ; These have the shape of a statepoint with one pair.
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 502, i32 0, i64 0, i64 0, i64 0, i64 %number, i64 %number) "gc-leaf-function"
  call void @expect_id(i64 500)
  call void @expect(%ref %a, i64 10)
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 503, i32 0, i64 0, i64 0, i64 0, %ref %a, %ref %a) "gc-leaf-function"
  call void @has_only_a_stackmap(i64 %number)
  call void @expect(%ref %a, i64 10)
  call void @expect_equal(i64 %number, i64 12345)
  ret void
}
