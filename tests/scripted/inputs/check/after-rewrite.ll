; Checked after rewrite-statepoints-for-gc. Functions are named as in before-rewrite.ll.

%pair = type { ptr addrspace(1), i64 }

@forgotten = internal global ptr addrspace(1) null
@registered = internal global ptr addrspace(1) null
@cursor = internal global i64 0
@cards = external global [0 x i8]

declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare ptr @rootle_pin(ptr addrspace(1))
declare void @rootle_add_root(ptr)
declare void @rootle_collect()
declare void @use(ptr)
declare %pair @make_pair()
declare void @qsort(ptr, i64, i64, ptr)
declare i64 @read(i32, ptr, i64)
declare i32 @puts(ptr)
declare void @llvm.memcpy.p0.p1.i64(ptr, ptr addrspace(1), i64, i1)

define ptr addrspace(1) @stack-variable.lent(ptr addrspace(1) %p) gc "statepoint-example" {
  %variable = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %variable
  call void @use(ptr %variable)
  ret ptr addrspace(1) null
}

define ptr addrspace(1) @stack-variable.only_in_deopt(ptr addrspace(1) %p) gc "statepoint-example" {
  %variable = alloca ptr addrspace(1)
  store volatile ptr addrspace(1) %p, ptr %variable
  call void @rootle_collect() ["deopt"(ptr %variable)]
  %q = load volatile ptr addrspace(1), ptr %variable
  ret ptr addrspace(1) %q
}

define ptr addrspace(1) @stack-variable.variable_length(ptr addrspace(1) %p, i64 %n) gc "statepoint-example" {
  %array = alloca ptr addrspace(1), i64 %n
  store ptr addrspace(1) %p, ptr %array
  call void @rootle_collect()
  %q = load ptr addrspace(1), ptr %array
  ret ptr addrspace(1) %q
}

define ptr addrspace(1) @stack-variable.union(ptr addrspace(1) %p) gc "statepoint-example" {
  %union = alloca i64
  call void @use(ptr %union)
  store ptr addrspace(1) %p, ptr %union
  call void @rootle_collect()
  %q = load ptr addrspace(1), ptr %union
  ret ptr addrspace(1) %q
}

define ptr addrspace(1) @stack-variable.by_value(ptr byval(%pair) %pair) gc "statepoint-example" {
  call void @rootle_collect()
  %q = load ptr addrspace(1), ptr %pair
  ret ptr addrspace(1) %q
}

define ptr addrspace(1) @rewritten-too-soon.copied(ptr addrspace(1) %p) gc "statepoint-example" {
  %copy = alloca %pair
  call void @llvm.memcpy.p0.p1.i64(ptr %copy, ptr addrspace(1) %p, i64 16, i1 false)
  call void @rootle_collect()
  %q = load ptr addrspace(1), ptr %copy
  ret ptr addrspace(1) %q
}

define ptr addrspace(1) @sound.out_parameter() gc "statepoint-example" {
  %result = alloca ptr addrspace(1)
  call void @use(ptr %result)
  %p = load ptr addrspace(1), ptr %result
  call void @rootle_collect()
  ret ptr addrspace(1) %p
}

define ptr addrspace(1) @sound.listed(ptr addrspace(1) %p) gc "statepoint-example" {
  %variable = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %variable
  call void @use(ptr %variable) ["deopt"(ptr %variable, i64 1, i64 2048, i64 1, i64 u0x526F6F746C655231)]
  %q = load ptr addrspace(1), ptr %variable
  ret ptr addrspace(1) %q
}

define ptr addrspace(1) @aggregate.returned() gc "statepoint-example" {
  %pair = call %pair @make_pair()
  call void @rootle_collect()
  %p = extractvalue %pair %pair, 0
  ret ptr addrspace(1) %p
}

define i64 @sound.aggregate_number() gc "statepoint-example" {
  %pair = call %pair @make_pair()
  call void @rootle_collect()
  %n = extractvalue %pair %pair, 1
  ret i64 %n
}

define ptr addrspace(1) @stale-integer.round_trip(ptr addrspace(1) %p) gc "statepoint-example" {
  %address = ptrtoint ptr addrspace(1) %p to i64
  call void @rootle_collect()
  %q = inttoptr i64 %address to ptr addrspace(1)
  ret ptr addrspace(1) %q
}

define i64 @stale-integer.difference(ptr addrspace(1) %p) gc "statepoint-example" {
  %end = getelementptr i8, ptr addrspace(1) %p, i64 64
  %high = ptrtoint ptr addrspace(1) %end to i64
  call void @rootle_collect()
  %low = ptrtoint ptr addrspace(1) %p to i64
  %length = sub i64 %high, %low
  ret i64 %length
}

define void @stale-integer.barrier(ptr addrspace(1) %p) gc "statepoint-example" {
  store i64 0, ptr addrspace(1) %p
  %address = ptrtoint ptr addrspace(1) %p to i64
  %index = lshr i64 %address, 9
  call void @rootle_collect()
  %card = getelementptr i8, ptr @cards, i64 %index
  store i8 1, ptr %card
  ret void
}

define ptr addrspace(1) @stale-integer.allocator() gc "statepoint-example" {
  %start = load i64, ptr @cursor
  %end = add i64 %start, 16
  store i64 %end, ptr @cursor
  call void @rootle_collect()
  %object = inttoptr i64 %start to ptr addrspace(1)
  ret ptr addrspace(1) %object
}

define void @stale-integer.compare_and_swap(ptr addrspace(1) %slot) gc "statepoint-example" {
  %new = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  %word = ptrtoint ptr addrspace(1) %new to i64
  call void @rootle_collect()
  %swapped = cmpxchg ptr addrspace(1) %slot, i64 0, i64 %word seq_cst seq_cst
  ret void
}

define ptr addrspace(1) @stale-integer.atomic_load(ptr addrspace(1) %slot) gc "statepoint-example" {
  %word = load atomic i64, ptr addrspace(1) %slot seq_cst, align 8
  call void @rootle_collect()
  %p = inttoptr i64 %word to ptr addrspace(1)
  ret ptr addrspace(1) %p
}

define ptr addrspace(1) @sound.tagged_arithmetic(ptr addrspace(1) %number, ptr addrspace(1) %array) gc "statepoint-example" {
  %bits = ptrtoint ptr addrspace(1) %number to i64
  %more = add i64 %bits, 2
  %index = lshr i64 %bits, 1
  call void @rootle_collect()
  %element = getelementptr i64, ptr addrspace(1) %array, i64 %index
  store i64 0, ptr addrspace(1) %element
  %sum = inttoptr i64 %more to ptr addrspace(1)
  ret ptr addrspace(1) %sum
}

define i1 @sound.has_moved() gc "statepoint-example" {
  %p = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  %before = ptrtoint ptr addrspace(1) %p to i64
  call void @rootle_collect()
  %after = ptrtoint ptr addrspace(1) %p to i64
  %has_moved = icmp ne i64 %before, %after
  ret i1 %has_moved
}

define i64 @unpinned-cast.held(ptr addrspace(1) %p) gc "statepoint-example" {
  %plain = addrspacecast ptr addrspace(1) %p to ptr
  %field = getelementptr i8, ptr %plain, i64 8
  call void @rootle_collect()
  %n = load i64, ptr %field
  ret i64 %n
}

define void @unpinned-cast.sorted(ptr addrspace(1) %p, ptr %compare) gc "statepoint-example" {
  %plain = addrspacecast ptr addrspace(1) %p to ptr
  call void @qsort(ptr %plain, i64 4, i64 8, ptr %compare) nobuiltin
  ret void
}

define i64 @sound.pinned(ptr addrspace(1) %p) gc "statepoint-example" {
  %plain = call ptr @rootle_pin(ptr addrspace(1) %p)
  call void @rootle_collect()
  %n = load i64, ptr %plain
  ret i64 %n
}

define void @sound.printed(ptr addrspace(1) %p) gc "statepoint-example" {
  %plain = addrspacecast ptr addrspace(1) %p to ptr
  %n = call i32 @puts(ptr %plain)
  ret void
}

define void @library-call.qsort(ptr %array, ptr %compare) gc "statepoint-example" {
  call void @qsort(ptr %array, i64 4, i64 8, ptr %compare)
  ret void
}

define void @library-call.read(ptr %buffer) gc "statepoint-example" {
  %n = call i64 @read(i32 0, ptr %buffer, i64 1)
  ret void
}

define void @false-leaf.indirectly() gc "statepoint-example" {
  call void @sound.collects() "gc-leaf-function"
  ret void
}

define void @sound.collects() nounwind uwtable gc "statepoint-example" {
  call void @rootle_collect()
  ret void
}

define void @missing-uwtable.nounwind() nounwind gc "statepoint-example" {
  call void @rootle_collect()
  ret void
}

define ptr addrspace(1) @no-strategy.forgotten(ptr addrspace(1) %p) {
  call void @rootle_collect()
  ret ptr addrspace(1) %p
}

define void @unregistered-global.internal(ptr addrspace(1) %p) gc "statepoint-example" {
  store ptr addrspace(1) %p, ptr @forgotten
  ret void
}

define void @sound.global(ptr addrspace(1) %p) gc "statepoint-example" {
  call void @rootle_add_root(ptr @registered)
  store ptr addrspace(1) %p, ptr @registered
  ret void
}
