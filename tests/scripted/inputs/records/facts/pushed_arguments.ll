; The size in the map leaves out pushed arguments, though the offsets of slots count them.
; SHOWS x86_64: stack size: 8,
; SHOWS x86_64: Indirect [R#7 + 48]

define void @takes_twelve(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, %ref %last) #0 gc "statepoint-example" {
  call void @collect()
  call void @expect(%ref %last, i64 10)
  ret void
}

define void @pushed_arguments() #0 gc "statepoint-example" {
  %a = call %ref @new_object(i64 10)
  call void @takes_twelve(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10, i64 11, %ref %a)
  call void @expect(%ref %a, i64 10)
  ret void
}
