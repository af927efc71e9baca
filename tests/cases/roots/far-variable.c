// A variable may hold a pointer far outside its object, also where it stays in memory for a debugger.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// VARIANT: plain
// VARIANT: debug -g
// STDOUT: 6 3
#include "check.h"

NOINLINE static long by_year(long first, long year) {
  long ROOTLE_GC *table = (long ROOTLE_GC *)rootle_alloc(4 * sizeof(long), 0) - first;
  long ROOTLE_GC *copy = year > 0 ? table : table + 1;
  table = 0;
  copy[year] = sum(count_to(3));
  rootle_collect();
  return copy[year];
}

int main(int one, char **arguments) {
  rootle_init(NULL);
  List list = count_to(2);
  long found = by_year(1990 * one, 1992);
  printf("%ld %ld\n", found, sum(list));
}
