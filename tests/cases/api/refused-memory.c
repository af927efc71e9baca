// When the system refuses memory below the heap's limit, as under strict overcommit, allocation fails and recovers.
// ARCH: x86_64
// OPT: O2
// ENV: ROOTLE_MAX_HEAP=8g
// STDOUT: 500500
#include "check.h"
#include <sys/resource.h>

enum { LIMIT = 64 << 20 };
static List hoard;

static void return_null(size_t bytes) {}

int main(void) {
  rootle_init(&(rootle_config){.out_of_memory = return_null});
  CHECK(setrlimit(RLIMIT_DATA, &(struct rlimit){LIMIT, LIMIT}) == 0 && !rootle_alloc(LIMIT, 0));
  for (List cell; (cell = rootle_alloc(200, 1)); hoard = cell) cell->next = hoard;
  CHECK(rootle_stat("live_bytes") > LIMIT / 2);
  hoard = 0;
  List kept = count_to(1000);
  rootle_collect();
  printf("%ld\n", sum(kept));
}
