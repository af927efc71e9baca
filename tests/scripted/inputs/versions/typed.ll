; Typed pointers, which every version of LLVM reads. NAME is replaced for each object.

declare i8 addrspace(1)* @rootle_alloc(i64, i64)

; Returns 1 + next(rest), holding a base and a derived pointer across the call.
define i64 @NAME(i64 (i8*)* %next, i8* %rest) uwtable gc "statepoint-example" {
  %object = call i8 addrspace(1)* @rootle_alloc(i64 16, i64 0)
  %words = bitcast i8 addrspace(1)* %object to i64 addrspace(1)*
  %second = getelementptr i64, i64 addrspace(1)* %words, i64 1
  store i64 3, i64 addrspace(1)* %words
  store i64 -2, i64 addrspace(1)* %second
  %inner = call i64 %next(i8* %rest)
  %a = load i64, i64 addrspace(1)* %words
  %b = load i64, i64 addrspace(1)* %second
  %one = add i64 %a, %b
  %sum = add i64 %one, %inner
  ret i64 %sum
}
