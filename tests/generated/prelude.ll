; What every generated program may use. `ref` stands for `ptr addrspace(1)`.

%Node = type { ref, i64, ref, i64 }
%Array = type { i64, [0 x ref] }

; Volatile loads hide these from the optimiser.
@far_ahead = internal global i64 20000
@far_behind = internal global i64 -20000

@support_thread_number = external thread_local global i64
@decimal = private constant [4 x i8] c"%lu\00"
@_ZTIl = external constant ptr

declare void @observe_integer(i64) nounwind "gc-leaf-function"
declare void @observe_node(ref) nounwind "gc-leaf-function"
declare void @observe_array(ref) nounwind
declare void @support_start(i64, i64)
declare void @support_collect_by_mistake()
declare ptr @support_same_pointer(ptr)
declare ref @support_alloc_interior(i64, i64)
declare ref @support_new_nodes(i64)
declare ref @support_next_node(ptr)
declare i64 @support_next_integer(ptr)
declare ref @support_call_back(ptr, ref, ref, ref)
declare ref @support_run_threads(ptr, ref, i64)

declare ref @rootle_alloc(i64, i64)
declare ref @rootle_alloc_array(i64, i64, i64)
declare void @rootle_collect()
declare void @rootle_collect_minor()
declare ptr @rootle_handle_new(ref)
declare ref @rootle_handle_get(ptr)
declare void @rootle_handle_free(ptr)
declare ptr @rootle_pin(ref)
declare void @rootle_unpin(ref)
declare i64 @rootle_hash(ref)
declare ref @rootle_weak_new(ref)
declare ref @rootle_weak_get(ref)

declare noalias ptr @malloc(i64)
declare noalias ptr @calloc(i64, i64)
declare noalias ptr @realloc(ptr, i64)
declare noalias ptr @aligned_alloc(i64, i64)
declare void @free(ptr)
declare ptr @_Znwm(i64)
declare ptr @_Znam(i64)
declare void @_ZdlPv(ptr)
declare void @_ZdaPv(ptr)

declare i32 @_setjmp(ptr) returns_twice
declare i32 @__sigsetjmp(ptr, i32) returns_twice
declare i32 @getcontext(ptr) returns_twice
declare i32 @setcontext(ptr)
declare void @longjmp(ptr, i32) noreturn
declare void @_longjmp(ptr, i32) noreturn
declare void @siglongjmp(ptr, i32) noreturn

declare ptr @memcpy(ptr, ptr, i64)
declare ptr @memmove(ptr, ptr, i64)
declare ptr @mempcpy(ptr, ptr, i64)
declare void @qsort(ptr, i64, i64, ptr)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i64 @write(i32, ptr, i64)

declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()

declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)

