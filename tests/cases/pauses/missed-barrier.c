// Verification finds an old object that was moved with no barrier while marking went on.
// OPT: O2
// FOREIGN: inputs/swap.c
// ENV: ROOTLE_MAX_PAUSE=1ms ROOTLE_WORKERS=1 ROOTLE_STRESS=5 ROOTLE_VERIFY=1
// FAILS: verification failed after marking: the object at ... which was not marked
#include "check.h"

void swap_unseen(List ROOTLE_GC *one, List ROOTLE_GC *other);

enum { CELLS = 1500 };

List volatile garbage;

static List ROOTLE_GC *place_of_last(List list) {
  while (list->next->next) list = list->next;
  return &list->next;
}

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  List one = count_to(CELLS), other = count_to(2L * CELLS);
  rootle_collect();
  // The marker comes to the ends of the two lists at different times, and finds the same cell at both.
  for (int round = 0; round < 5000; round++) {
    swap_unseen(place_of_last(one), place_of_last(other));
    garbage = cons(0, 0);
  }
}
