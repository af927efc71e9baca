// Three modules in turn allocate 1, 2 and 3 objects. All but the last are removed.
#include "host.h"

int main(void) {
  start_jit(NULL);
  for (int count = 1; count <= 3; count++) {
    char ir[1024], name[16];
    snprintf(name, sizeof name, "maker%d", count);
    snprintf(ir, sizeof ir,
             RUNTIME "@newest = global " REF " null\n"
                     "define i64 @%s(i64 %%bytes) {\n"
                     "  %%object = call " REF " @rootle_alloc(i64 %%bytes, i64 0)\n"
                     "  store " REF " %%object, ptr @newest\n"
                     "  ret i64 0\n}\n",
             name);
    rootle_jit_module *module = add(ir);
    for (int i = 0; i < count; i++) call(name, 40);
    if (count < 3) rootle_jit_remove(module);
  }
  return rootle_write_heap_snapshot("heap.heapsnapshot");
}
