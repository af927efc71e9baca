// Allocates and collects while the dynamic loader, with its lock held, is on the stack.
#include "check.h"

static List kept;

// As a static destructor of C++ is, this is called through a start file that has no CFI.
static void finalize(void) {
  List list = count_to(2);
  rootle_collect();
  printf("finalized %ld\n", sum(list));
}

__attribute__((constructor)) static void load(void) {
  atexit(finalize);
  kept = count_to(4);
  rootle_collect();
  printf("loaded %ld\n", sum(kept));
}

__attribute__((destructor)) static void unload(void) {
  List list = count_to(3);
  rootle_collect();
  printf("unloaded %ld %ld\n", sum(kept), sum(list));
}
