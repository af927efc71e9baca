// The walker, used alone, ends the process at a frame that it cannot step, and names it.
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

int main(void) { without_cfi(walk); }
