// A library's constructor and destructor may collect.
// OPT: O2
// LIBRARY: inputs/constructors.c
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: loaded 10
// STDOUT: unloaded 10 6
// STDOUT: finalized 3
// STDOUT: kept 55
#include "check.h"
#include <dlfcn.h>

int main(void) {
  rootle_init(NULL);
  List kept = count_to(10);
  void *library = dlopen("./libconstructors.so", RTLD_NOW);
  if (!library) return puts(dlerror());
  dlclose(library);
  rootle_collect();
  printf("kept %ld\n", sum(kept));
}
