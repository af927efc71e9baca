; A convention that preserves more registers lets roots stay in argument registers too.
; LLC: -max-registers-for-gc-values=16 -fixup-allow-gcptr-in-csr
; SHOWS x86_64: Register R#4,
; SHOWS x86_64: Register R#8,
; SHOWS aarch64: Register R#9,

define preserve_mostcc void @preserves_most() #0 gc "statepoint-example" {
  call void @collect()
  ret void
}

define fastcc void @is_fast() #0 gc "statepoint-example" {
  call void @collect()
  ret void
}

define void @holds_ten(%ref %r0, %ref %r1, %ref %r2, %ref %r3, %ref %r4, %ref %r5, %ref %r6, %ref %r7, %ref %r8, %ref %r9) #0 gc "statepoint-example" {
  call preserve_mostcc void @preserves_most()
  call void @expect_ten(%ref %r0, %ref %r1, %ref %r2, %ref %r3, %ref %r4, %ref %r5, %ref %r6, %ref %r7, %ref %r8, %ref %r9) "gc-leaf-function"
  ret void
}

define void @expect_ten(%ref %r0, %ref %r1, %ref %r2, %ref %r3, %ref %r4, %ref %r5, %ref %r6, %ref %r7, %ref %r8, %ref %r9) #0 {
  call void @expect(%ref %r0, i64 10)
  call void @expect(%ref %r1, i64 20)
  call void @expect(%ref %r2, i64 30)
  call void @expect(%ref %r3, i64 40)
  call void @expect(%ref %r4, i64 50)
  call void @expect(%ref %r5, i64 60)
  call void @expect(%ref %r6, i64 70)
  call void @expect(%ref %r7, i64 80)
  call void @expect(%ref %r8, i64 90)
  call void @expect(%ref %r9, i64 100)
  ret void
}

define void @conventions() #0 gc "statepoint-example" {
  %r0 = call %ref @new_object(i64 10)
  %r1 = call %ref @new_object(i64 20)
  %r2 = call %ref @new_object(i64 30)
  %r3 = call %ref @new_object(i64 40)
  %r4 = call %ref @new_object(i64 50)
  %r5 = call %ref @new_object(i64 60)
  %r6 = call %ref @new_object(i64 70)
  %r7 = call %ref @new_object(i64 80)
  %r8 = call %ref @new_object(i64 90)
  %r9 = call %ref @new_object(i64 100)
  call fastcc void @is_fast()
  call void @holds_ten(%ref %r0, %ref %r1, %ref %r2, %ref %r3, %ref %r4, %ref %r5, %ref %r6, %ref %r7, %ref %r8, %ref %r9)
  ret void
}
