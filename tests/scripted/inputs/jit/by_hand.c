// Compiles IR with LLVM's ORC, registers its sections with Rootle, runs it, and throws it away. Each
// round puts a different frame at the same addresses.
#include "check.h"
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/OrcEE.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>
#include <sys/mman.h>

static const char TEMPLATE[] =
    "define i64 @run(ptr %%alloc, ptr %%collect) uwtable gc \"statepoint-example\" {\n"
    "  %%padding = alloca [%d x i64]\n"
    "  %%object = call ptr addrspace(1) %%alloc(i64 8, i64 0)\n"
    "  store i64 %d, ptr addrspace(1) %%object\n"
    "  call void %%collect(ptr %%padding)\n"
    "  %%value = load i64, ptr addrspace(1) %%object\n"
    "  ret i64 %%value\n"
    "}\n";

enum { ARENA_BYTES = 1 << 20 };
static uint8_t *arena;
static size_t used;
static rootle_code_spec sections;

static uint8_t *allocate(void *context, uintptr_t bytes, unsigned alignment, unsigned id, const char *name) {
  used = (used + alignment - 1) / alignment * alignment;
  uint8_t *start = arena + used;
  used += bytes;
  if (!strcmp(name, ".llvm_stackmaps")) sections.stack_maps = start, sections.stack_maps_bytes = bytes;
  if (!strcmp(name, ".eh_frame")) sections.eh_frame = start, sections.eh_frame_bytes = bytes;
  return start;
}

static uint8_t *allocate_data(void *context, uintptr_t bytes, unsigned alignment, unsigned id,
                              const char *name, LLVMBool read_only) {
  return allocate(context, bytes, alignment, id, name);
}

static LLVMBool finalize(void *context, char **error) {
  __builtin___clear_cache((char *)arena, (char *)arena + used);
  return 0;
}

static void *create_context(void *unused) { return NULL; }
static void ignore(void *unused) {}

static LLVMOrcObjectLayerRef create_layer(void *context, LLVMOrcExecutionSessionRef session, const char *triple) {
  return LLVMOrcCreateRTDyldObjectLinkingLayerWithMCJITMemoryManagerLikeCallbacks(
      session, NULL, create_context, ignore, allocate, allocate_data, finalize, ignore);
}

static LLVMOrcThreadSafeModuleRef make_module(int round) {
  char text[sizeof TEMPLATE + 32];
  snprintf(text, sizeof text, TEMPLATE, 1 + 2 * round, 100 + round);
  LLVMOrcThreadSafeContextRef context = LLVMOrcCreateNewThreadSafeContext();
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "round");
  LLVMModuleRef module;
  char *error;
  CHECK(!LLVMParseIRInContext(LLVMOrcThreadSafeContextGetContext(context), buffer, &module, &error));
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  CHECK(!LLVMRunPasses(module, "rewrite-statepoints-for-gc", NULL, options));
  LLVMDisposePassBuilderOptions(options);
  LLVMOrcThreadSafeModuleRef safe = LLVMOrcCreateNewThreadSafeModule(module, context);
  LLVMOrcDisposeThreadSafeContext(context);
  return safe;
}

static void collect(void *padding) { rootle_collect(); }

static void run_round(int round) {
  used = 0;
  LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
  LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, create_layer, NULL);
  LLVMOrcLLJITRef jit;
  CHECK(!LLVMOrcCreateLLJIT(&jit, builder));
  CHECK(!LLVMOrcLLJITAddLLVMIRModule(jit, LLVMOrcLLJITGetMainJITDylib(jit), make_module(round)));
  LLVMOrcExecutorAddress address;
  CHECK(!LLVMOrcLLJITLookup(jit, &address, "run"));

  rootle_code code = rootle_register_code(&sections);
  CHECK(code);
  uint64_t moved = rootle_stat("objects_moved");
  long value = ((long (*)(void *, void *))address)(rootle_alloc, collect);
  // The object is the only one, and would be pinned if its frame were taken for a foreign one.
  printf("%ld, %s\n", value, rootle_stat("objects_moved") > moved ? "moved" : "not moved");
  rootle_unregister_code(code);

  CHECK(!LLVMOrcDisposeLLJIT(jit));
  memset(arena, 0xFF, used);
  rootle_collect();
}

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  CHECK(!LLVMInitializeNativeTarget() && !LLVMInitializeNativeAsmPrinter());
  arena = mmap(NULL, ARENA_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(arena != MAP_FAILED);
  for (int round = 0; round < 3; round++) run_round(round);
}
