// Optimised C keeps pairs of references in vectors, across calls that move them.
// OPT: O2 O3
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 1 3 6 10
#include "check.h"

typedef struct Lists ROOTLE_GC *Four;
struct Lists {
  List lists[4];
};

NOINLINE static void copy_after_collecting(Four to, Four from) {
  List a = from->lists[0], b = from->lists[1], c = from->lists[2], d = from->lists[3];
  rootle_collect();
  to->lists[0] = a, to->lists[1] = b, to->lists[2] = c, to->lists[3] = d;
}

int main(void) {
  rootle_init(NULL);
  Four from = rootle_alloc_array(0, 0, 4), to = rootle_alloc_array(0, 0, 4);
  for (int i = 0; i < 4; i++) from->lists[i] = count_to(i + 1);
  copy_after_collecting(to, from);
  printf("%ld %ld %ld %ld\n", sum(to->lists[0]), sum(to->lists[1]), sum(to->lists[2]), sum(to->lists[3]));
}
