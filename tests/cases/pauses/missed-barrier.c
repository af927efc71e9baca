// Verification finds an old object that was moved with no barrier while marking went on.
// OPT: O2
// FOREIGN: inputs/swap.c
// ENV: ROOTLE_MAX_PAUSE=1ms ROOTLE_WORKERS=1 ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// FAILS: verification failed after marking: the object at ... which was not marked
#include "check.h"

void swap_unseen(List ROOTLE_GC *one, List ROOTLE_GC *other);

enum { LENGTH = 400 };

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  List ROOTLE_GC *near = rootle_alloc(8, 1);
  List chain = count_to(LENGTH);
  rootle_collect();
  // The marker comes to the end of the chain last, and by then its last cell has gone from there.
  for (int round = 0; round < 10000; round++) {
    List last = chain;
    for (int i = 2; i < LENGTH; i++) last = last->next;
    swap_unseen(near, &last->next);
    static List volatile garbage;
    garbage = cons(0, 0);
  }
}
