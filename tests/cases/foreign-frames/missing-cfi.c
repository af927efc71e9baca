// A frame that cannot be stepped ends the process by name. The walk is never cut short in silence.
// FOREIGN: inputs/no-cfi.c -fno-asynchronous-unwind-tables -fno-unwind-tables
// OPT: O2
// FAILS: rootle: ...without_cfi
#include "check.h"

long without_cfi(long (*callback)(long));

static long collect(long n) {
  rootle_collect();
  return n;
}

int main(void) {
  rootle_init(NULL);
  List kept = count_to(3);
  without_cfi(collect);
  return sum(kept) != 6;
}
