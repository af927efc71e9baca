; What every generated program may use. `ref` stands for `ptr addrspace(1)`.

%Node = type { ref, i64, ref, i64 }
%Array = type { i64, [0 x ref] }

; Volatile loads hide these from the optimiser.
@far_ahead = internal global i64 20000
@far_behind = internal global i64 -20000

@thread_number = internal thread_local global i64 0
@decimal = private constant [4 x i8] c"%lu\00"
@support_collects = external global i8
@_ZTIl = external constant ptr

declare void @observe_integer(i64) nounwind "gc-leaf-function"
declare void @observe_node(ref) nounwind "gc-leaf-function"
declare void @observe_array(ref) nounwind
declare void @support_start()
declare void @support_finish()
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

declare void @qsort(ptr, i64, i64, ptr)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i64 @write(i32, ptr, i64)

declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()

declare ptr @llvm.threadlocal.address.p0(ptr)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memcpy.p0.p1.i64(ptr, ref, i64, i1)
declare void @llvm.memcpy.p1.p0.i64(ref, ptr, i64, i1)
declare void @llvm.memmove.p1.p1.i64(ref, ref, i64, i1)

; For qsort. It allocates while qsort holds pointers into the heap.
define internal i32 @compare(ptr %a, ptr %b) {
  %box = call ref @rootle_alloc(i64 8, i64 0)
  %x = load i64, ptr %a
  store i64 %x, ref %box
  call ref @rootle_alloc(i64 8, i64 0)
  %left = load i64, ref %box
  %right = load i64, ptr %b
  %above = icmp ugt i64 %left, %right
  %below = icmp ult i64 %left, %right
  %one = zext i1 %above to i32
  %order = select i1 %below, i32 -1, i32 %one
  ret i32 %order
}
