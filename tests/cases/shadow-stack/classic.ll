; A frontend written for LLVM's first GC interface: typed pointers, no address spaces, gcroot,
; gcread and gcwrite. It appends young cells to an old list.
; ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
; STDOUT: 55

%Cell = type { i8*, i64 }

@head = global i8* null

@format = constant [4 x i8] c"%d\0A\00"

declare i32 @printf(i8*, ...)
declare i32 @rootle_init(i8*)
declare i8* @rootle_alloc(i64, i64)
declare void @rootle_collect_minor()
declare void @llvm.gcroot(i8**, i8*)
declare i8* @llvm.gcread(i8*, i8**)
declare void @llvm.gcwrite(i8*, i8*, i8**)

define i8* @new_cell(i64 %value) {
  %object = call i8* @rootle_alloc(i64 16, i64 1)
  %cell = bitcast i8* %object to %Cell*
  %field = getelementptr %Cell, %Cell* %cell, i32 0, i32 1
  store i64 %value, i64* %field
  ret i8* %object
}

define i64 @sum(i8* %object) gc "shadow-stack" {
entry:
  %root = alloca i8*
  call void @llvm.gcroot(i8** %root, i8* null)
  store i8* %object, i8** %root
  %is_empty = icmp eq i8* %object, null
  br i1 %is_empty, label %none, label %some
none:
  ret i64 0
some:
  %link = bitcast i8* %object to i8**
  %next = call i8* @llvm.gcread(i8* %object, i8** %link)
  call i8* @new_cell(i64 0)
  %rest = call i64 @sum(i8* %next)
  %moved = load i8*, i8** %root
  %cell = bitcast i8* %moved to %Cell*
  %field = getelementptr %Cell, %Cell* %cell, i32 0, i32 1
  %value = load i64, i64* %field
  %total = add i64 %value, %rest
  ret i64 %total
}

define i32 @main() gc "shadow-stack" {
entry:
  %tail = alloca i8*
  call void @llvm.gcroot(i8** %tail, i8* null)
  call i32 @rootle_init(i8* null)
  %first = call i8* @new_cell(i64 0)
  store i8* %first, i8** @head
  store i8* %first, i8** %tail
  br label %loop
loop:
  %value = phi i64 [ 1, %entry ], [ %higher, %loop ]
  call void @rootle_collect_minor()
  %cell = call i8* @new_cell(i64 %value)
  %last = load i8*, i8** %tail
  %link = bitcast i8* %last to i8**
  call void @llvm.gcwrite(i8* %cell, i8* %last, i8** %link)
  store i8* %cell, i8** %tail
  %higher = add i64 %value, 1
  %more = icmp ule i64 %higher, 10
  br i1 %more, label %loop, label %done
done:
  %list = load i8*, i8** @head
  %total = call i64 @sum(i8* %list)
  %status = trunc i64 %total to i32
  call i32 (i8*, ...) @printf(i8* getelementptr ([4 x i8], [4 x i8]* @format, i32 0, i32 0), i32 %status)
  ret i32 0
}
