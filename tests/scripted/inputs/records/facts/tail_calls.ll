; A tailcc callee may be replaced by a function with other stack arguments, which moves its CFA
; away from its caller's stack pointer.
; LLVM 14 describes no epilogues for AArch64, so there such a walk ends with an error.
; SINCE aarch64: 16
; SHOWS: #1: Constant 18,

define tailcc void @takes_many(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64 %collects) #0 gc "statepoint-example" {
  %here = icmp ne i64 %collects, 0
  br i1 %here, label %collect, label %shrink
collect:
  call void @collect()
  call void @expect_equal(i64 %collects, i64 1)
  ret void
shrink:
  tail call tailcc void @takes_few(i64 1) "gc-leaf-function"
  ret void
}

define tailcc void @takes_few(i64 %collects) #0 gc "statepoint-example" {
  %here = icmp ne i64 %collects, 0
  br i1 %here, label %collect, label %grow
collect:
  call void @collect()
  call void @expect_equal(i64 %collects, i64 1)
  ret void
grow:
  tail call tailcc void @takes_many(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 1) "gc-leaf-function"
  ret void
}

define void @tail_calls() #0 gc "statepoint-example" {
  %a = call %ref @new_object(i64 10)
  call tailcc void @takes_few(i64 1)
  call void @expect(%ref %a, i64 10)
  call tailcc void @takes_few(i64 0)
  call void @expect(%ref %a, i64 10)
  call tailcc void @takes_many(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0)
  call void @expect(%ref %a, i64 10)
  ret void
}
