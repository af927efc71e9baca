// Plain C holds references in its locals across allocations, and stores them through the barrier.
// FOREIGN: inputs/helper.c
// ENV: ROOTLE_VERIFY=1
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 100 5050 1
// STDOUT: 1 3 3 6 10
#include "check.h"

List reversed(List list);
int holds_by_inner_pointers(void);
void fill(List ROOTLE_GC *slots);

int main(void) {
  rootle_init(NULL);
  List list = reversed(count_to(100));
  printf("%ld %ld %d\n", list->value, sum(list), holds_by_inner_pointers());
  List ROOTLE_GC *slots = rootle_alloc_array(0, 0, 300);
  rootle_collect();
  fill(slots);
  rootle_collect_minor();
  printf("%ld %ld %ld %ld %ld\n", sum(slots[0]), sum(slots[100]), sum(slots[101]), sum(slots[102]), sum(slots[200]));
}
