; Checked as it is. A function's name is the rule that it breaks, or "sound", and then what it shows.

@cursor = internal global ptr addrspace(1) null
@format = constant [3 x i8] c"%d\00"

declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare noalias ptr addrspace(1) @alloc_unaliased(i64)
declare ptr addrspace(1) @alloc_pure(i64) memory(none)
declare ptr addrspace(1) @alloc_hidden(i64) memory(inaccessiblemem: readwrite)
declare void @rootle_add_root(ptr)
declare void @rootle_collect()
declare i32 @log_message(ptr, ...)
declare i32 @printf(ptr, ...)
declare i32 @personality(...)

define i64 @not-rewritten.plain(ptr addrspace(1) %p) gc "statepoint-example" {
  %variable = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %variable
  call void @rootle_collect()
  %q = load ptr addrspace(1), ptr %variable
  %n = load i64, ptr addrspace(1) %q
  ret i64 %n
}

define i32 @unrewritable-call.variadic() gc "statepoint-example" {
  %n = call i32 (ptr, ...) @log_message(ptr @format, i32 1)
  ret i32 %n
}

define void @unrewritable-call.musttail() gc "statepoint-example" {
  musttail call void @rootle_collect()
  ret void
}

define void @unrewritable-call.assembly() gc "statepoint-example" {
  call void asm sideeffect "nop", ""()
  ret void
}

define void @sound.leaves() gc "statepoint-example" {
  call void asm sideeffect "nop", ""() "gc-leaf-function"
  %n = call i32 (ptr, ...) @printf(ptr @format, i32 1)
  musttail call void @rootle_collect() "gc-leaf-function"
  ret void
}

define void @typed-landing-pad.cxx() gc "statepoint-example" personality ptr @personality {
  invoke void @rootle_collect() to label %done unwind label %caught
caught:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
done:
  ret void
}

define void @dropped-bundle.alloca() gc "statepoint-example" {
  %variable = alloca ptr addrspace(1)
  call void @rootle_collect() ["gc-live"(ptr %variable)]
  ret void
}

define ptr addrspace(1) @derived-object.cursor() gc "statepoint-example" {
  call void @rootle_add_root(ptr @cursor)
  %object = load ptr addrspace(1), ptr @cursor
  %next = getelementptr i8, ptr addrspace(1) %object, i64 16
  store ptr addrspace(1) %next, ptr @cursor
  %is_full = icmp eq ptr addrspace(1) %object, null
  br i1 %is_full, label %slow, label %fast
fast:
  ret ptr addrspace(1) %object
slow:
  %refilled = call ptr addrspace(1) @rootle_alloc(i64 16, i64 0)
  ret ptr addrspace(1) %refilled
}

define ptr addrspace(1) @derived-object.cast(ptr %memory) gc "statepoint-example" {
  %object = addrspacecast ptr %memory to ptr addrspace(1)
  call void @rootle_collect()
  ret ptr addrspace(1) %object
}

define void @no-strategy.unknown() gc "unknown" {
  ret void
}
