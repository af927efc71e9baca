; Each function holds an object that says 1 in a gcroot slot, and returns that plus next(depth).

@cell = private constant [5 x i8] c"cell\00"
@shadow_moves = global i64 0

declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @llvm.gcroot(ptr, ptr)

define i64 @with_plain_roots(i64 %depth, ptr %next) gc "shadow-stack" {
  %slot = alloca ptr
  call void @llvm.gcroot(ptr %slot, ptr @cell)
  %reference = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  %object = addrspacecast ptr addrspace(1) %reference to ptr
  store i64 1, ptr %object
  store ptr %object, ptr %slot
  %below = call i64 %next(i64 %depth)
  %moved = load ptr, ptr %slot
  %one = load i64, ptr %moved
  %sum = add i64 %below, %one
  ret i64 %sum
}

; Also counts the times that its object moved. The old address is kept inverted, so as not to pin it.
define i64 @with_typed_roots(i64 %depth, ptr %next) gc "shadow-stack" {
  %slot = alloca ptr addrspace(1)
  %inverted = alloca i64
  call void @llvm.gcroot(ptr %slot, ptr null)
  %object = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i64 1, ptr addrspace(1) %object
  store ptr addrspace(1) %object, ptr %slot
  %address = ptrtoint ptr addrspace(1) %object to i64
  %hidden = xor i64 %address, -1
  store volatile i64 %hidden, ptr %inverted
  %below = call i64 %next(i64 %depth)
  %moved = load ptr addrspace(1), ptr %slot
  %now = ptrtoint ptr addrspace(1) %moved to i64
  %then = load volatile i64, ptr %inverted
  %both = xor i64 %now, %then
  %differs = icmp ne i64 %both, -1
  %count = zext i1 %differs to i64
  atomicrmw add ptr @shadow_moves, i64 %count monotonic
  %one = load i64, ptr addrspace(1) %moved
  %sum = add i64 %below, %one
  ret i64 %sum
}
