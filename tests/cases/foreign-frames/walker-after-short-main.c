// A function without CFI that lies just after `main` is not taken for it, which would end the walk.
// FOREIGN: inputs/short-main.c -fno-reorder-functions
// FOREIGN: inputs/no-cfi.c -fno-asynchronous-unwind-tables -fno-unwind-tables
// OPT: O2
// FAILS: rootle: ...without_cfi
#include "check.h"

long without_cfi(long (*callback)(long));

static void *keep(void *object, void *data) { return object; }

static long walk(long n) {
  rootle_visit_roots(NULL, keep, NULL);
  return n;
}

void start(void) { without_cfi(walk); }
