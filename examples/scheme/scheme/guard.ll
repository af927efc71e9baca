; The REPL's way back to its prompt. Ctrl-C, a stack overflow, a full heap and a failed check all
; leave by siglongjmp, from wherever they strike. The collector needs to be told nothing.

%action = type { ptr, [16 x i64], i32, ptr } ; struct sigaction
%stack = type { ptr, i32, i64 }              ; stack_t

@prompt = internal global [64 x i64] zeroinitializer, align 16 ; a sigjmp_buf
@spare = internal global [65536 x i8] zeroinitializer, align 16
@spare_stack = internal constant %stack { ptr @spare, i32 0, i64 65536 }
@on_signal = internal constant %action { ptr @leave, [16 x i64] zeroinitializer, i32 u0x08000000, ptr null } ; SA_ONSTACK
@old_interrupt = internal global %action zeroinitializer
@old_fault = internal global %action zeroinitializer

declare i32 @__sigsetjmp(ptr, i32) returns_twice
declare void @siglongjmp(ptr, i32) noreturn
declare i32 @sigaction(i32, ptr, ptr)
declare i32 @sigaltstack(ptr, ptr)
declare i32 @fflush(ptr)

; Runs %form. Returns 0, or why it was left: a signal's number, -1 for memory, or 1 for a check.
define i32 @guard(ptr %form) {
  call i32 @sigaltstack(ptr @spare_stack, ptr null)
  call i32 @sigaction(i32 2, ptr null, ptr @old_interrupt)
  call i32 @sigaction(i32 11, ptr null, ptr @old_fault)
  %why = call i32 @__sigsetjmp(ptr @prompt, i32 1) returns_twice
  %is_first = icmp eq i32 %why, 0
  br i1 %is_first, label %run, label %done
run:
  call i32 @sigaction(i32 2, ptr @on_signal, ptr null)
  call i32 @sigaction(i32 11, ptr @on_signal, ptr null)
  call void %form()
  br label %done
done:
  call i32 @sigaction(i32 2, ptr @old_interrupt, ptr null)
  call i32 @sigaction(i32 11, ptr @old_fault, ptr null)
  call i32 @fflush(ptr null)
  ret i32 %why
}

define void @leave(i32 %why) {
  call void @siglongjmp(ptr @prompt, i32 %why)
  unreachable
}

define void @out_of_memory(i64 %bytes) {
  call void @leave(i32 -1)
  unreachable
}
