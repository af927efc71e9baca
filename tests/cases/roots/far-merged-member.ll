; A pointer far outside its object passes through a struct that is chosen, frozen and merged, into a variable that a debugger can see.
; OPT: O0
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; STDOUT: 42
@format = private constant [5 x i8] c"%ld\0A\00"
; The frame pins its own objects, so this one shows that others move.
@bystander = global ptr addrspace(1) null

declare i32 @rootle_init(ptr)
declare ptr addrspace(1) @rootle_alloc(i64, i64)
declare void @rootle_collect()
declare i32 @printf(ptr, ...)

define void @make_bystander() noinline {
  %object = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store ptr addrspace(1) %object, ptr @bystander
  ret void
}

define i32 @main() !dbg !3 {
entry:
  %variable = alloca ptr addrspace(1)
    #dbg_declare(ptr %variable, !4, !DIExpression(), !DILocation(line: 1, scope: !3))
  call i32 @rootle_init(ptr null)
  call void @make_bystander()
  %box = call ptr addrspace(1) @rootle_alloc(i64 8, i64 0)
  store i64 42, ptr addrspace(1) %box
  %far = getelementptr i8, ptr addrspace(1) %box, i64 20000
  %pair = insertvalue { i64, ptr addrspace(1) } zeroinitializer, ptr addrspace(1) %far, 1
  %is_null = icmp eq ptr addrspace(1) %box, null
  %chosen = select i1 %is_null, { i64, ptr addrspace(1) } zeroinitializer, { i64, ptr addrspace(1) } %pair
  %frozen = freeze { i64, ptr addrspace(1) } %chosen
  br i1 %is_null, label %other, label %join
other:
  br label %join
join:
  %merged = phi { i64, ptr addrspace(1) } [ %frozen, %entry ], [ zeroinitializer, %other ]
  %member = extractvalue { i64, ptr addrspace(1) } %merged, 1
  store ptr addrspace(1) %member, ptr %variable
  call void @rootle_collect()
  %later = load ptr addrspace(1), ptr %variable
  %near = getelementptr i8, ptr addrspace(1) %later, i64 -20000
  %number = load i64, ptr addrspace(1) %near
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret i32 0
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "far", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "main", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "variable", scope: !3, type: !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64))
