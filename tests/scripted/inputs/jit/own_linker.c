// A host that links the JIT's objects with an ORC of its own, from another LLVM than the JIT's.
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>

#include "host.h"

// Its roots are in a frame, in a variable and in a thread-local one.
static const char IR[] =
    RUNTIME "@shared = global " REF " null\n@own = thread_local global " REF " null\n"
            "define i64 @boxed(i64 %n) {\n"
            "%box = call " REF " @rootle_alloc(i64 8, i64 0)\nstore i64 %n, " REF " %box\n"
            "store " REF " %box, ptr @shared\nstore " REF " %box, ptr @own\n"
            "call void @rootle_collect()\n"
            "%a = load " REF ", ptr @shared\n%b = load " REF ", ptr @own\n"
            "%x = load i64, " REF " %a\n%y = load i64, " REF " %b\n%z = load i64, " REF " %box\n"
            "%xy = add i64 %x, %y\n%all = add i64 %xy, %z\nret i64 %all }";

static long call_in(LLVMOrcLLJITRef orc, const char *name, long argument) {
  LLVMOrcExecutorAddress address;
  CHECK(!LLVMOrcLLJITLookup(orc, &address, name));
  return ((long (*)(long))address)(argument);
}

int main(void) {
  LLVMInitializeNativeTarget();
  LLVMOrcLLJITRef orc;
  CHECK(!LLVMOrcCreateLLJIT(&orc, NULL));
  start_jit((const char *[]){"--llvm=22", NULL});
  for (long round = 1; round <= 2; round++) {
    const void *object;
    size_t bytes;
    rootle_jit_module *module = rootle_jit_compile(jit, IR, sizeof IR, "begin", &object, &bytes);
    CHECK(module);
    LLVMOrcResourceTrackerRef tracker =
        LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(orc));
    CHECK(!LLVMOrcLLJITAddObjectFileWithRT(
        orc, tracker, LLVMCreateMemoryBufferWithMemoryRangeCopy(object, bytes, "object")));
    call_in(orc, "begin", 0);
    printf("%ld\n", call_in(orc, "boxed", round));
    rootle_jit_remove(module);
    CHECK(!LLVMOrcResourceTrackerRemove(tracker));
    LLVMOrcReleaseResourceTracker(tracker);
    rootle_collect();
  }
  add(IR);
  printf("%ld\n", call("boxed", 3));
}
