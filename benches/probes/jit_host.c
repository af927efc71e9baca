/* Runs the program whose bitcode MODULE names through the JIT, and reports how long compiling took. */
#include <rootle_jit.h>

#include "probe.h"

int main(int argc, char **argv) {
  static char ir[1 << 20];
  const char *path = getenv("MODULE");
  FILE *file = path ? fopen(path, "rb") : NULL;
  require(file != NULL, "cannot open MODULE");
  size_t bytes = fread(ir, 1, sizeof ir, file);
  fclose(file);

  uint64_t start = now_ns();
  rootle_jit *jit = rootle_jit_new(NULL);
  int is_added = jit && rootle_jit_add(jit, ir, bytes);
  require(is_added, rootle_jit_error(jit));
  report("compile_s", (double)(now_ns() - start) / 1e9);
  return ((int (*)(int, char **))rootle_jit_lookup(jit, "main"))(argc, argv);
}
