// Collects while the dynamic loader's lock is held.
#include "check.h"

__attribute__((constructor)) static void load(void) {
  List list = count_to(4);
  rootle_collect();
  CHECK(sum(list) == 10);
}
