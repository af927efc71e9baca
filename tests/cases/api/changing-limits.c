// The limit, and the trade of memory for time, can be changed while the program runs.
// OPT: O2
// STDERR: rootle_set_max_heap: ...at least 256 KiB
// STDERR: rootle_set_heap_growth: ...from 1 to 10000
// ENV: ROOTLE_MAX_PAUSE=
// STDOUT: done
#include "check.h"
#include <setjmp.h>

enum { MIB = 1 << 20 };

static jmp_buf full;
static List volatile kept;

static void leave(size_t bytes) { longjmp(full, bytes != 0); }

// How much stays alive before memory runs out.
static long fill(void) {
  kept = 0;
  if (!setjmp(full))
    for (;;) kept = cons(1, kept);
  return (long)rootle_stat("live_bytes");
}

static long collections_with(size_t growth) {
  CHECK(rootle_set_heap_growth(growth) == 0);
  kept = count_to(200000);
  rootle_collect();
  uint64_t before = rootle_stat("full_collections");
  for (int round = 0; round < 20; round++) kept = count_to(200000);
  return (long)(rootle_stat("full_collections") - before);
}

int main(void) {
  CHECK(rootle_init(&(rootle_config){.max_heap_bytes = 16L * MIB, .out_of_memory = leave}) == 0);
  for (long limit = 32L * MIB; limit >= 2L * MIB; limit /= 4) {
    CHECK(rootle_set_max_heap(limit) == 0 && rootle_stat("heap_limit_bytes") == (uint64_t)limit);
    long live = fill();
    CHECK(live > limit / 4 * 3 && live <= limit && rootle_stat("heap_bytes") <= (uint64_t)limit);
  }
  CHECK(rootle_set_max_heap(1) == -1 && rootle_set_heap_growth(0) == -1);
  CHECK(rootle_set_max_heap(256L * MIB) == 0);
  CHECK(collections_with(25) > 2 * collections_with(400));
  puts("done");
}
