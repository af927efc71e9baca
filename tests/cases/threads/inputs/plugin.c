#include "check.h"

static List table;

__attribute__((constructor)) static void fill(void) { table = count_to(4); }

long plugin_sum(long n) {
  List list = count_to(n);
  rootle_collect_minor();
  return sum(list) + sum(table);
}
