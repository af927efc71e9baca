// Every collection reads every global, so a big table of them makes collections rarer.
// OPT: O2
// ENV: ROOTLE_MAX_PAUSE=
// STDOUT: 55
#include "check.h"

enum { SLOTS = 1 << 20 };

List table[SLOTS];

int main(void) {
  rootle_init(NULL);
  table[SLOTS - 1] = count_to(10);
  for (int round = 0; round < 20000; round++) CHECK(sum(count_to(1000)) == 500500);
  CHECK(rootle_stat("allocated_bytes") / rootle_stat("collections") > sizeof table);
  printf("%ld\n", sum(table[SLOTS - 1]));
}
