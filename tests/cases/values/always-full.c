// When every collection is a full one, foreign code may store references with no barrier.
// FOREIGN: inputs/plain-link.c
// ENV: ROOTLE_VERIFY=1 BY_FIELD=1
// ENV: ROOTLE_STRESS=7 ROOTLE_VERIFY=1 ROOTLE_ALWAYS_FULL=1
// STDOUT: 0 minor collections
#include "check.h"

void link_without_barrier(List from, List to);

int main(void) {
  rootle_init(&(rootle_config){.always_full = getenv("BY_FIELD") != NULL});
  List old = cons(0, 0);
  for (int round = 0; round < 20; round++) {
    link_without_barrier(old, count_to(10));
    rootle_collect_minor();
    CHECK(sum(old) == 55);
  }
  printf("%lu minor collections\n", rootle_stat("minor_collections"));
}
