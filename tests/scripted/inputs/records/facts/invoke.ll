; An invoke has one record for both of its paths. Its callee ends with its call, so the return
; address lies outside that function.
; SHOWS: callsite record count: 2

declare i32 @__gxx_personality_v0(...)

define void @ends_with_a_call() #0 gc "statepoint-example" {
  call void @collect_and_throw()
  unreachable
}

define void @invoke() #0 gc "statepoint-example" personality i32 (...)* @__gxx_personality_v0 {
  %a = call %ref @new_object(i64 10)
  invoke void @ends_with_a_call() to label %returned unwind label %caught
returned:
  call void @expect(%ref %a, i64 -1)
  ret void
caught:
  %pad = landingpad token catch i8* null
  call void @expect(%ref %a, i64 10)
  ret void
}
