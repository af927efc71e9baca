; A runtime reads deopt values and the ID. An integer that equals an address is no root, and a
; derived pointer among them is listed as its own base too.
; SHOWS: Record ID: 77,
; SHOWS: size: 1
; SHOWS: size: 4
; SHOWS: ConstantIndex
; SHOWS: #2: Constant 2,

define void @deopt_values() #0 gc "statepoint-example" {
  %a = call %ref @new_object(i64 10)
  %third = getelementptr i64, %ref %a, i64 2
  %address = call i64 @address_of(%ref %a)
  %wide = call i64 @opaque(i64 -2)
  %word = trunc i64 %wide to i32
  %byte = trunc i64 %wide to i8
  call void @collect() "statepoint-id"="77" ["deopt"(i64 %address, i32 %word, i8 %byte, i64 5, i64 1250999896491, %ref %a, %ref %third)]
  call void @expect_id(i64 77)
  call void @expect_deopt(i64 0, i64 %address)
  call void @expect_deopt(i64 1, i64 4294967294)
  call void @expect_deopt(i64 2, i64 254)
  call void @expect_deopt(i64 3, i64 5)
  call void @expect_deopt(i64 4, i64 1250999896491)
  call void @expect_deopt(i64 7, i64 -1)
  call void @expect(%ref %a, i64 10)
  call void @expect(%ref %third, i64 12)

  call void @collect() "statepoint-id"="78" "deopt-lowering"="live-in" ["deopt"(i64 6)]
  call void @expect_id(i64 78)
  call void @expect_deopt(i64 0, i64 6)
  call void @expect(%ref %a, i64 10)
  ret void
}
