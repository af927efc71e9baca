// Exports the same names as wide.c, with another frame behind each.
#include "check.h"

static List kept;

NOINLINE long hold(long n) {
  List list = count_to(n);
  rootle_collect();
  return sum(list);
}

long plugin(long n) {
  kept = count_to(n);
  return hold(n) + sum(kept);
}
