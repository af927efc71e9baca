// Exports the same names as narrow.c, with another frame behind each.
#include "check.h"

static _Thread_local List kept;

NOINLINE long hold(long n) {
  volatile long padding[9] = {0};
  List a = count_to(n), b = count_to(2), c = count_to(3);
  rootle_collect();
  return sum(a) + sum(b) + sum(c) - 9 + padding[n % 9];
}

long plugin(long n) {
  kept = count_to(n);
  return hold(n) + sum(kept);
}
