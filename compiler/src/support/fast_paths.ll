; The fast paths of allocation, polls and barriers. They are inlined after optimisation and just
; before rewrite-statepoints-for-gc, with no pass between, so that nothing moves their casts across
; a safepoint. Each target adds access to the thread's rootle_tlab, and jumps to the slow paths.

@{{stop_flag}} = external global i32
@{{barrier}} = external global [{{barrier.size}} x i8], align 8
@{{bounds}} = external global [{{bounds.size}} x i8], align 8

declare void @{{remember_range}}(ptr, i64)
declare void @{{note_end}}(i64)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare ptr addrspace(1) @rootle_alloc_array(i64, i64, i64)

; Allocates `words` words, the header among them.
define linkonce_odr ptr addrspace(1) @rootle.bump(i64 %words, i64 %header) alwaysinline {
  %tlab = call i64 @rootle.tlab()
  %cursor = call i64 @rootle.tlab_load(i64 %tlab, i64 {{tlab.cursor}})
  %limit = call i64 @rootle.tlab_load(i64 %tlab, i64 {{tlab.limit}})
  %bytes = shl i64 %words, 3
  %end = add i64 %cursor, %bytes
  %fits = icmp ule i64 %end, %limit
  br i1 %fits, label %fast, label %slow, !prof !0
fast:
  call void @rootle.tlab_store(i64 %tlab, i64 {{tlab.cursor}}, i64 %end)
  %start = inttoptr i64 %cursor to ptr
  store i64 %header, ptr %start, align 8
  call void @rootle.order_stores()
  ; The runtime zeroes a window at a time. Fetching the next one now hides the wait for it.
  %ahead = getelementptr i8, ptr %start, i64 {{tlab.zeroed_bytes}}
  call void @llvm.prefetch.p0(ptr %ahead, i32 0, i32 3, i32 1)
  %address = add nuw i64 %cursor, 8
  %object = inttoptr i64 %address to ptr addrspace(1)
  ret ptr addrspace(1) %object
slow:
  %refilled = call preserve_mostcc ptr addrspace(1) @rootle.alloc_slow(i64 %header)
  ret ptr addrspace(1) %refilled
}

; Allocates a bare object from the buffer at offset `buffer`. The runtime has zeroed it, and
; ordered those stores.
define linkonce_odr ptr addrspace(1) @rootle.bump_bare(i64 %bytes, i64 %header, i64 %buffer) alwaysinline {
  %tlab = call i64 @rootle.tlab()
  %limit_offset = add i64 %buffer, {{tlab.limit}}
  %cursor = call i64 @rootle.tlab_load(i64 %tlab, i64 %buffer)
  %gap = call i64 @rootle.tlab_load(i64 %tlab, i64 {{tlab.gap}})
  %limit = call i64 @rootle.tlab_load(i64 %tlab, i64 %limit_offset)
  %step = add i64 %gap, %bytes
  %end = add i64 %cursor, %step
  %fits = icmp ule i64 %end, %limit
  br i1 %fits, label %fast, label %slow, !prof !0
fast:
  call void @rootle.tlab_store(i64 %tlab, i64 %buffer, i64 %end)
  %start = inttoptr i64 %cursor to ptr
  %ahead = getelementptr i8, ptr %start, i64 {{tlab.zeroed_bytes}}
  call void @llvm.prefetch.p0(ptr %ahead, i32 0, i32 3, i32 1)
  %object = inttoptr i64 %cursor to ptr addrspace(1)
  ret ptr addrspace(1) %object
slow:
  %refilled = call preserve_mostcc ptr addrspace(1) @rootle.alloc_slow(i64 %header)
  ret ptr addrspace(1) %refilled
}

; Comes before `pointer` is kept without the `base` that it was derived from.
define linkonce_odr void @rootle.note_if_end(i64 %pointer, i64 %base) alwaysinline uwtable {
  %distance = sub i64 %pointer, %base
  %past_first = sub i64 %distance, 1
  %is_near = icmp ult i64 %past_first, {{bare.max_bytes}}
  %low_bits = and i64 %pointer, 7
  %is_aligned = icmp eq i64 %low_bits, 0
  %may_end = and i1 %is_near, %is_aligned
  br i1 %may_end, label %note, label %done
note:
  call preserve_mostcc void @rootle.note_end(i64 %pointer) "gc-leaf-function"
  br label %done
done:
  ret void
}

define linkonce_odr hidden preserve_mostcc void @rootle.note_end(i64 %pointer) noinline nounwind uwtable {
  call void @{{note_end}}(i64 %pointer)
  ret void
}

; The bits of `refs` that describe one of the first `words` words.
define linkonce_odr i64 @rootle.low_bits(i64 %refs, i64 %words) alwaysinline {
  %is_long = icmp ugt i64 %words, 63
  %outside = shl i64 -1, %words
  %inside = xor i64 %outside, -1
  %mask = select i1 %is_long, i64 -1, i64 %inside
  %bits = and i64 %refs, %mask
  ret i64 %bits
}

define linkonce_odr ptr addrspace(1) @rootle.alloc(i64 %bytes, i64 %ref_words) alwaysinline uwtable {
  %is_small = icmp ule i64 %bytes, {{header.max_payload_bytes}}
  %rounded = add i64 %bytes, 7
  %used = lshr i64 %rounded, 3
  %refs = call i64 @rootle.low_bits(i64 %ref_words, i64 %used)
  %refs_fit = icmp ule i64 %refs, {{header.bitmap_max}}
  %is_inline = and i1 %is_small, %refs_fit
  br i1 %is_inline, label %inline, label %general, !prof !0
inline:
  %payload = call i64 @llvm.umax.i64(i64 %used, i64 1)
  %words = add i64 %payload, 1
  %size_field = shl i64 %words, {{header.words_shift}}
  %refs_field = shl i64 %refs, {{header.bitmap_shift}}
  %fields = or i64 %refs_field, {{header.bitmap_kind}}
  %header = or i64 %size_field, %fields
  %object = call ptr addrspace(1) @rootle.bump(i64 %words, i64 %header)
  ret ptr addrspace(1) %object
general:
  %other = call ptr addrspace(1) @rootle_alloc(i64 %bytes, i64 %ref_words)
  ret ptr addrspace(1) %other
}

define linkonce_odr ptr addrspace(1) @rootle.alloc_array(i64 %prefix_bytes, i64 %prefix_ref_words, i64 %count) alwaysinline uwtable {
  ; Rotated, a prefix that is not a multiple of 8 is too long, and the runtime reports it.
  %prefix = call i64 @llvm.fshr.i64(i64 %prefix_bytes, i64 %prefix_bytes, i64 3)
  %prefix_fits = icmp ule i64 %prefix, {{header.max_prefix_words}}
  ; There must be at least one word, the object must be small, and the sum must not wrap.
  %no_prefix = icmp eq i64 %prefix, 0
  %fewest = zext i1 %no_prefix to i64
  %most = sub i64 {{header.max_payload_words}}, %prefix
  %range = sub i64 %most, %fewest
  %above_fewest = sub i64 %count, %fewest
  %count_fits = icmp ule i64 %above_fewest, %range
  %is_inline = and i1 %prefix_fits, %count_fits
  br i1 %is_inline, label %inline, label %general, !prof !0
inline:
  %fixed = add i64 %prefix, 1
  %words = add i64 %count, %fixed
  %refs = call i64 @rootle.low_bits(i64 %prefix_ref_words, i64 %prefix)
  %size_field = shl i64 %words, {{header.words_shift}}
  %prefix_field = shl i64 %prefix, {{header.prefix_words_shift}}
  %refs_field = shl i64 %refs, {{header.prefix_refs_shift}}
  %fields = or i64 %prefix_field, %refs_field
  %array_fields = or i64 %fields, {{header.array_kind}}
  %header = or i64 %size_field, %array_fields
  %object = call ptr addrspace(1) @rootle.bump(i64 %words, i64 %header)
  ret ptr addrspace(1) %object
general:
  %other = call ptr addrspace(1) @rootle_alloc_array(i64 %prefix_bytes, i64 %prefix_ref_words, i64 %count)
  ret ptr addrspace(1) %other
}

; The load is volatile, and not atomic, so that x86-64 folds it into the comparison.
define linkonce_odr void @rootle.poll() alwaysinline {
  %requested = load volatile i32, ptr @{{stop_flag}}, align 4
  %is_clear = icmp eq i32 %requested, 0
  br i1 %is_clear, label %done, label %slow, !prof !0
slow:
  call preserve_mostcc void @rootle.poll_slow()
  br label %done
done:
  ret void
}

; The number of the line that holds `address`. The load is volatile so that it folds into its one
; use, and no register holds the mask for the rare path.
define linkonce_odr i64 @rootle.line(i64 %address) alwaysinline {
  %mask = load volatile i64, ptr getelementptr (i8, ptr @{{barrier}}, i64 {{barrier.mask}}), align 8
  %unmasked = lshr i64 %address, {{barrier.line_shift}}
  %line = and i64 %unmasked, %mask
  ret i64 %line
}

; Follows a store to `slot`. It makes an old line dirty, unless the value is known not to matter.
; Relaxed accesses are enough: the collector reads these bytes only after every thread has stopped.
define linkonce_odr void @rootle.barrier(i64 %slot, i64 %value, i1 %value_is_known) alwaysinline uwtable {
  %index = call i64 @rootle.line(i64 %slot)
  %lines = load ptr, ptr getelementptr (i8, ptr @{{barrier}}, i64 {{barrier.lines}}), align 8
  %state_byte = getelementptr i8, ptr %lines, i64 %index
  %state = load atomic i8, ptr %state_byte unordered, align 1
  %is_not_clean = icmp ne i8 %state, {{barrier.old}}
  br i1 %is_not_clean, label %done, label %old, !prof !1
old:
  br i1 %value_is_known, label %filter, label %remember
filter:
  %inside = sub i64 %value, 1
  %value_index = call i64 @rootle.line(i64 %inside)
  %value_byte = getelementptr i8, ptr %lines, i64 %value_index
  %value_state = load atomic i8, ptr %value_byte unordered, align 1
  %threshold_byte = getelementptr i8, ptr %lines, i64 {{barrier.threshold_line}}
  %threshold = load atomic i8, ptr %threshold_byte unordered, align 1
  %matters = icmp ule i8 %value_state, %threshold
  br i1 %matters, label %remember, label %done
remember:
  store atomic i8 {{barrier.dirty}}, ptr %state_byte unordered, align 1
  %blocks = load ptr, ptr getelementptr (i8, ptr @{{barrier}}, i64 {{barrier.blocks}}), align 8
  %block = lshr i64 %index, {{barrier.line_to_block_shift}}
  %block_byte = getelementptr i8, ptr %blocks, i64 %block
  store atomic i8 {{barrier.block_dirty}}, ptr %block_byte unordered, align 1
  br label %done
done:
  ret void
}

; Follows a store of a reference through a plain pointer, which may be into the heap or not.
define linkonce_odr void @rootle.barrier_anywhere(i64 %slot, i64 %value, i1 %may_refer, i1 %is_in_heap) alwaysinline uwtable {
  br i1 %is_in_heap, label %heap, label %outside
heap:
  call void @rootle.barrier(i64 %slot, i64 %value, i1 true) "gc-leaf-function"
  ret void
outside:
  br i1 %may_refer, label %note, label %done
note:
  %start = inttoptr i64 %slot to ptr
  call void @{{remember_range}}(ptr %start, i64 8) "gc-leaf-function"
  br label %done
done:
  ret void
}

; Follows a write through a plain pointer that seldom holds a reference.
define linkonce_odr void @rootle.remember_if(i1 %may_refer, ptr %start, i64 %bytes) alwaysinline uwtable {
  br i1 %may_refer, label %remember, label %done, !prof !2
remember:
  call preserve_mostcc void @rootle.remember(ptr %start, i64 %bytes) "gc-leaf-function"
  br label %done
done:
  ret void
}

; It saves the registers itself, so that the usual path has none to save.
define linkonce_odr hidden preserve_mostcc void @rootle.remember(ptr %start, i64 %bytes) noinline nounwind uwtable {
  call void @{{remember_range}}(ptr %start, i64 %bytes)
  ret void
}

define linkonce_odr i64 @rootle.heap_start() alwaysinline {
  %start = load i64, ptr getelementptr (i8, ptr @{{bounds}}, i64 {{bounds.start}}), align 8
  ret i64 %start
}

define linkonce_odr i64 @rootle.heap_bytes() alwaysinline {
  %bytes = load i64, ptr getelementptr (i8, ptr @{{bounds}}, i64 {{bounds.bytes}}), align 8
  ret i64 %bytes
}

define linkonce_odr i8 @rootle.top_first() alwaysinline {
  %first = load i8, ptr getelementptr (i8, ptr @{{bounds}}, i64 {{bounds.top_first}})
  ret i8 %first
}

define linkonce_odr i8 @rootle.top_span() alwaysinline {
  %span = load i8, ptr getelementptr (i8, ptr @{{bounds}}, i64 {{bounds.top_span}})
  ret i8 %span
}

define linkonce_odr i1 @rootle.is_blocked() alwaysinline {
  %tlab = call i64 @rootle.tlab()
  %blocked = call i64 @rootle.tlab_load(i64 %tlab, i64 {{tlab.blocked}})
  %is_blocked = icmp ne i64 %blocked, 0
  ret i1 %is_blocked
}

; Gives the caller a variable-sized frame, which LLVM addresses from a frame pointer.
define linkonce_odr void @rootle.anchor_frame() alwaysinline {
  %nothing = call i64 asm "", "=r,0"(i64 0) nounwind memory(none)
  %space = alloca i8, i64 %nothing
  call void asm sideeffect "", "r"(ptr %space) nounwind memory(none)
  ret void
}

; Adds `pointer` to `list`, unless it is already in `latest`, the slot of the cast that made it.
; A list is { buffer, count, capacity }. It pins its buffer, whose words are ambiguous roots. The
; first of them says so, for a stack that is scanned with no map.
define linkonce_odr void @rootle.pin_another(ptr %list, ptr %latest, ptr %pointer) alwaysinline {
  %previous = load ptr, ptr %latest
  store ptr %pointer, ptr %latest
  %is_same = icmp eq ptr %previous, %pointer
  br i1 %is_same, label %done, label %check
check:
  %count_field = getelementptr i8, ptr %list, i64 8
  %capacity_field = getelementptr i8, ptr %list, i64 16
  %count = load i64, ptr %count_field
  %capacity = load i64, ptr %capacity_field
  %has_room = icmp ult i64 %count, %capacity
  br i1 %has_room, label %append, label %grow, !prof !1
grow:
  %doubled = shl i64 %capacity, 1
  %grown = add i64 %doubled, 16
  %grown_bytes = shl i64 %grown, 3
  %used_bytes = shl i64 %count, 3
  %object = call ptr addrspace(1) @rootle_alloc(i64 %grown_bytes, i64 0)
  %new_buffer = addrspacecast ptr addrspace(1) %object to ptr
  %old_buffer = load ptr, ptr %list
  call void @llvm.memcpy.p0.p0.i64(ptr %new_buffer, ptr %old_buffer, i64 %used_bytes, i1 false)
  store i64 {{pin_list_magic}}, ptr %new_buffer
  store ptr %new_buffer, ptr %list
  store i64 %grown, ptr %capacity_field
  br label %append
append:
  %buffer = load ptr, ptr %list
  %index = call i64 @llvm.umax.i64(i64 %count, i64 1)
  %entry = getelementptr ptr, ptr %buffer, i64 %index
  store ptr %pointer, ptr %entry
  %more = add i64 %index, 1
  store i64 %more, ptr %count_field
  br label %done
done:
  ret void
}

declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
declare i64 @llvm.umax.i64(i64, i64)
declare i64 @llvm.fshr.i64(i64, i64, i64)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

!0 = !{!"branch_weights", i32 2000, i32 1}
!1 = !{!"branch_weights", i32 20, i32 1}
!2 = !{!"branch_weights", i32 1, i32 2000}
