// Allocates and collects while the dynamic loader, with its lock held, is on the stack.
#include "check.h"

static List kept;

__attribute__((constructor)) static void load(void) {
  kept = count_to(4);
  rootle_collect();
  printf("loaded %ld\n", sum(kept));
}

__attribute__((destructor)) static void unload(void) {
  List list = count_to(3);
  rootle_collect();
  printf("unloaded %ld %ld\n", sum(kept), sum(list));
}
