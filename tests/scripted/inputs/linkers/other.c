#include "check.h"

static _Thread_local List per_thread;

static int compare(const void *a, const void *b) {
  List list = cons(*(const int *)a - *(const int *)b, 0);
  rootle_hash(list); // which keeps it on the heap
  rootle_collect();
  return list->value;
}

long sort_and_sum(void) {
  List local = count_to(2);
  per_thread = count_to(3);
  int numbers[] = {3, 1, 2};
  qsort(numbers, 3, sizeof *numbers, compare);
  return 100 * numbers[2] + 10 * sum(local) + sum(per_thread);
}

// Nothing calls this, so --gc-sections may drop it.
long unused(void) {
  List list = count_to(2);
  return sum(count_to(3)) + sum(list);
}
