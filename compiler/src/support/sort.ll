; qsort_r for elements that may hold references. It sorts their addresses, and then moves them all
; with no safepoint between. These frames are foreign, so they pin an array that is in the heap.

declare ptr @reallocarray(ptr, i64, i64)
declare void @free(ptr)
declare void @qsort_r(ptr, i64, i64, ptr, ptr)

define linkonce_odr hidden void @rootle.sort(ptr %base, i64 %count, i64 %size, ptr %compare, ptr %data) noinline uwtable {
entry:
  %comparison = alloca { ptr, ptr }
  %with_compare = insertvalue { ptr, ptr } poison, ptr %compare, 0
  %with_data = insertvalue { ptr, ptr } %with_compare, ptr %data, 1
  store { ptr, ptr } %with_data, ptr %comparison
  %is_sorted = icmp ult i64 %count, 2
  br i1 %is_sorted, label %done, label %allocate
allocate:
  %size_with_address = add i64 %size, 8
  %addresses = call ptr @reallocarray(ptr null, i64 %count, i64 %size_with_address)
  %failed = icmp eq ptr %addresses, null
  br i1 %failed, label %in_place, label %list
in_place:
  ; With no memory for a buffer either, glibc swaps within the array.
  call void @qsort_r(ptr %base, i64 %count, i64 %size, ptr %compare, ptr %data)
  %bytes = mul i64 %count, %size
  call void @{{remember_range}}(ptr %base, i64 %bytes)
  br label %done
list:
  %i = phi i64 [ 0, %allocate ], [ %next_i, %list ]
  %element_offset = mul i64 %i, %size
  %element = getelementptr i8, ptr %base, i64 %element_offset
  %entry_i = getelementptr ptr, ptr %addresses, i64 %i
  store ptr %element, ptr %entry_i
  %next_i = add i64 %i, 1
  %lists_more = icmp ult i64 %next_i, %count
  br i1 %lists_more, label %list, label %sort
sort:
  call void @qsort_r(ptr %addresses, i64 %count, i64 8, ptr @rootle.compare_at, ptr %comparison)
  call void @rootle.arrange(ptr %base, i64 %count, i64 %size, ptr %addresses)
  call void @free(ptr %addresses)
  br label %done
done:
  ret void
}

; Puts the elements in the order of `addresses`, by way of the room that follows those. All its calls
; are leaves, so no signal stops the thread while references lie there.
define linkonce_odr hidden void @rootle.arrange(ptr %base, i64 %count, i64 %size, ptr %addresses) noinline uwtable {
entry:
  %sorted = getelementptr ptr, ptr %addresses, i64 %count
  br label %gather
gather:
  %j = phi i64 [ 0, %entry ], [ %next_j, %gather ]
  %entry_j = getelementptr ptr, ptr %addresses, i64 %j
  %source = load ptr, ptr %entry_j
  %target_offset = mul i64 %j, %size
  %target = getelementptr i8, ptr %sorted, i64 %target_offset
  call void @llvm.memcpy.p0.p0.i64(ptr %target, ptr %source, i64 %size, i1 false)
  %next_j = add i64 %j, 1
  %gathers_more = icmp ult i64 %next_j, %count
  br i1 %gathers_more, label %gather, label %copy_back
copy_back:
  %bytes = mul i64 %count, %size
  call void @llvm.memcpy.p0.p0.i64(ptr %base, ptr %sorted, i64 %bytes, i1 false)
  call void @{{remember_range}}(ptr %base, i64 %bytes) "gc-leaf-function"
  ret void
}

define linkonce_odr hidden i32 @rootle.compare_at(ptr %left_entry, ptr %right_entry, ptr %comparison) uwtable {
  %left = load ptr, ptr %left_entry
  %right = load ptr, ptr %right_entry
  %both = load { ptr, ptr }, ptr %comparison
  %compare = extractvalue { ptr, ptr } %both, 0
  %data = extractvalue { ptr, ptr } %both, 1
  %order = call i32 %compare(ptr %left, ptr %right, ptr %data)
  ret i32 %order
}
