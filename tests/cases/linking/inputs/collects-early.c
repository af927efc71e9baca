// Does what other threads may do while a library loads: it is found, and a collection comes, before its unit.
#include "check.h"

static void collect(void) {
  CHECK(rootle_find_symbol("nanosleep"));
  rootle_collect_minor();
}

// Units have priority 1.
__attribute__((used, section(".init_array.00000"))) static void (*const first)(void) = collect;
