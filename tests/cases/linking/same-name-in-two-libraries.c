// A library's stack map describes its own function, though an earlier library exports the same name.
// OPT: O2
// LIBRARY: inputs/narrow.c
// LIBRARY: inputs/wide.c
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 10 20 10 20
#include "check.h"
#include <dlfcn.h>

static long call(void *library, const char *name) { return ((long (*)(long))dlsym(library, name))(4); }

int main(void) {
  rootle_init(NULL);
  void *narrow = dlopen("./libnarrow.so", RTLD_NOW | RTLD_GLOBAL);
  void *wide = dlopen("./libwide.so", RTLD_NOW | RTLD_GLOBAL);
  if (!narrow || !wide) return puts(dlerror());
  printf("%ld %ld %ld %ld\n", call(narrow, "hold"), call(narrow, "plugin"), call(wide, "hold"),
         call(wide, "plugin"));
}
