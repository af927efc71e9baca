// A list of ten million cells is traced without recursion, by one worker and by two.
// OPT: O2
// ENV: ROOTLE_WORKERS=1
// ENV: ROOTLE_WORKERS=2
// STDOUT: 50000005000000
#include "check.h"

enum { CELLS = 10000000 };

int main(void) {
  rootle_init(NULL);
  List list = count_to(CELLS);
  rootle_collect();
  CHECK(rootle_stat("live_bytes") >= CELLS * sizeof(struct Cell));
  printf("%ld\n", sum(list));
}
