// Loading and unloading a library that has barriers makes no collection a full one.
// LIBRARY: ../threads/inputs/plugin.c
// LIBRARY: inputs/collects-early.c
// OPT: O2
// ENV: ROOTLE_VERIFY=1
// STDOUT: 0 full
#include "check.h"
#include <dlfcn.h>

int main(void) {
  rootle_init(NULL);
  List kept = count_to(10);
  for (int round = 0; round < 3; round++) {
    void *library = dlopen("./libplugin.so", RTLD_NOW);
    long (*plugin_sum)(long) = dlsym(library, "plugin_sum");
    CHECK(plugin_sum(4) == 20 && dlclose(library) == 0);
    rootle_collect_minor();
  }
  void *early = dlopen("./libcollects-early.so", RTLD_NOW);
  CHECK(early && rootle_stat("minor_collections") == 7 && dlclose(early) == 0);
  rootle_collect_minor();
  CHECK(sum(kept) == 55);
  printf("%d full\n", (int)rootle_stat("full_collections"));
}
