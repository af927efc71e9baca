; References that a module hides from its own barriers and stack maps. It is checked after the rewrite.
; Functions are named as in before-rewrite.ll, and `ref` stands for `ptr addrspace(1)`.

@unit = internal global { i32, i32, ptr, ptr, ptr, ptr, i64 } { i32 1, i32 1, ptr null, ptr null, ptr null, ptr null, i64 0 }
@copier = global ptr @memcpy
@bytes = internal global [64 x i8] zeroinitializer, align 8
@top = internal global ptr @bytes
@saved = internal global ref null

declare ref @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare void @rootle_register_unit(ptr, ptr) "gc-leaf-function"
declare void @rootle_remember_range(ptr, i64) "gc-leaf-function"
declare void @rootle_add_root(ptr) "gc-leaf-function"
declare ptr @rootle_pin(ref) "gc-leaf-function"
declare void @rootle_unpin(ref) "gc-leaf-function"
declare void @barrier(ref) "gc-leaf-function"
declare void @construct(ptr, ref)
declare ptr @__cxa_allocate_exception(i64)
declare i32 @_setjmp(ptr) returns_twice
declare ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
declare ptr @memcpy(ptr, ptr, i64)

define void @sound.promises_barriers() {
  call void @rootle_register_unit(ptr @unit, ptr @unit)
  call void @rootle_add_root(ptr @saved)
  ret void
}

define void @returns-twice.new_object(ptr %buffer) gc "statepoint-example" {
  %object = call ref @rootle_alloc(i64 8, i64 0)
  %result = call i32 @_setjmp(ptr %buffer)
  %is_first = icmp eq i32 %result, 0
  br i1 %is_first, label %first, label %second
first:
  call void @rootle_collect()
  unreachable
second:
  store i32 %result, ref %object
  ret void
}

define ref @sound.reloaded_after_jump(ptr %buffer, ref %object) gc "statepoint-example" {
  store ref %object, ptr @saved
  %result = call i32 @_setjmp(ptr %buffer)
  %is_second = icmp ne i32 %result, 0
  br i1 %is_second, label %second, label %first
first:
  ret ref %object
second:
  %again = load volatile ref, ptr @saved
  ret ref %again
}

define void @missing-barrier.byte_loop(ref %to, ref %from, i64 %count) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i8, ref %from, i64 %index
  %target = getelementptr i8, ref %to, i64 %index
  %byte = load i8, ref %source
  store i8 %byte, ref %target
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @missing-barrier.stepping_pointer(ref %to, ref %from, ref %end) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %target = phi ref [ %to, %entry ], [ %next, %loop ]
  %byte = load i8, ref %from
  store i8 %byte, ref %target
  %next = getelementptr i8, ref %target, i64 1
  %more = icmp ne ref %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @missing-barrier.halves(ref %to, ref %value) gc "statepoint-example" {
  %cell = alloca ref
  store ref %value, ptr %cell
  %half = load i32, ptr %cell
  store i32 %half, ref %to
  ret void
}

define void @missing-barrier.libc(ref %to, ptr %from) gc "statepoint-example" {
  %plain = addrspacecast ref %to to ptr
  call ptr @memcpy(ptr %plain, ptr %from, i64 8)
  ret void
}

define void @missing-barrier.function_pointer(ref %to, ref %from) gc "statepoint-example" {
  %copy = load ptr, ptr @copier
  call ptr %copy(ref %to, ref %from, i64 8)
  ret void
}

define void @sound.bytes_with_barrier(ref %to, ref %from) gc "statepoint-example" {
  %byte = load i8, ref %from
  store i8 %byte, ref %to
  call void @barrier(ref %to)
  ret void
}

define void @sound.numbers(ref %to, ref %from, i64 %number) gc "statepoint-example" {
  %byte = load i8, ref %from
  %tripled = mul i8 %byte, 3
  store i8 %tripled, ref %to
  store i64 %number, ref %to
  ret void
}

define void @sound.only_a_note(ref %to, ref %from) gc "statepoint-example" {
  %word = load i64, ref %from
  store i64 %word, ref %to
  ret void
}

define void @outside-store.global_cursor(ref %object) gc "statepoint-example" {
  %slot = load ptr, ptr @top
  store ref %object, ptr %slot
  %next = getelementptr i8, ptr %slot, i64 8
  store ptr %next, ptr @top
  ret void
}

define void @outside-store.local_cursor(ptr %cursor, ref %object) gc "statepoint-example" {
  %slot = load ptr, ptr %cursor
  store ref %object, ptr %slot
  ret void
}

define void @sound.lends_a_buffer(ref %object) gc "statepoint-example" {
  %buffer = alloca [16 x i8], align 8
  %cursor = alloca ptr
  store ptr %buffer, ptr %cursor
  call void @outside-store.local_cursor(ptr %cursor, ref %object)
  ret void
}

define ptr @outside-store.grown_array(ptr %old, ref %object) gc "statepoint-example" {
  %array = call ptr @realloc(ptr %old, i64 16)
  %slot = getelementptr ref, ptr %array, i64 1
  store ref %object, ptr %slot
  ret ptr %array
}

define ptr @outside-store.exception(ref %object) gc "statepoint-example" {
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  call void @construct(ptr %exception, ref %object)
  ret ptr %exception
}

define ptr @sound.remembered_outside(ref %object) gc "statepoint-example" {
  %cell = call ptr @malloc(i64 8)
  store ref %object, ptr %cell
  call void @rootle_remember_range(ptr %cell, i64 8)
  ret ptr %cell
}

define void @sound.result_slot(ptr %result, ref %object) gc "statepoint-example" {
  store ref %object, ptr %result
  ret void
}

define i1 @masked-address.tag(ref %value) gc "statepoint-example" {
  %tag = call ref @llvm.ptrmask.p1.i64(ref %value, i64 4)
  call void @rootle_collect()
  %is_set = icmp ne ref %tag, %value
  ret i1 %is_set
}

define ref @sound.untagged(ref %value) gc "statepoint-example" {
  %object = call ref @llvm.ptrmask.p1.i64(ref %value, i64 -8)
  call void @rootle_collect()
  ret ref %object
}

define ref @stale-integer.from_null(ref %object) gc "statepoint-example" {
  %address = ptrtoint ref %object to i64
  call void @rootle_collect()
  %again = getelementptr i8, ref null, i64 %address
  ret ref %again
}

define <2 x ref> @stale-integer.vector(<2 x ref> %objects) gc "statepoint-example" {
  %addresses = ptrtoint <2 x ref> %objects to <2 x i64>
  call void @rootle_collect()
  %again = inttoptr <2 x i64> %addresses to <2 x ref>
  ret <2 x ref> %again
}

define ref @stale-integer.wide(ref %object) gc "statepoint-example" {
  %address = ptrtoint ref %object to i128
  call void @rootle_collect()
  %word = trunc i128 %address to i64
  %again = inttoptr i64 %word to ref
  ret ref %again
}

define ref @sound.immediate(ref %value) gc "statepoint-example" {
  %bits = ptrtoint ref %value to i64
  call void @rootle_collect()
  %sum = add i64 %bits, 2
  %next = getelementptr i8, ref null, i64 %sum
  ret ref %next
}

define ref @undeclared-word.left_out(ref %value) gc "statepoint-example" {
  %object = call ref @rootle_alloc(i64 16, i64 1)
  %slot = getelementptr i8, ref %object, i64 8
  store ref %value, ref %slot
  ret ref %object
}

define ref @undeclared-word.past_63(ref %value) gc "statepoint-example" {
  %object = call ref @rootle_alloc(i64 1024, i64 -1)
  call void @rootle_collect()
  %slot = getelementptr ref, ref %object, i64 64
  store ref %value, ref %slot
  call void @barrier(ref %slot)
  ret ref %object
}

define ptr @ended-pin.cast(ref %object) gc "statepoint-example" {
  %plain = addrspacecast ref %object to ptr
  %field = getelementptr i8, ptr %plain, i64 8
  ret ptr %field
}

define ptr @ended-pin.unpinned(ref %object) gc "statepoint-example" {
  %plain = call ptr @rootle_pin(ref %object)
  call void @rootle_collect()
  call void @rootle_unpin(ref %object)
  ret ptr %plain
}

define ptr @sound.still_pinned(ref %object) gc "statepoint-example" {
  %plain = call ptr @rootle_pin(ref %object)
  ret ptr %plain
}
