// Ten gigabytes of objects, small and large, pass through a 32 MiB heap while a few megabytes stay alive.
// OPT: O2
// ENV: ROOTLE_MAX_HEAP=32m
// STDOUT: allocated 10 GiB, and kept 5050
#include "check.h"

typedef long ROOTLE_GC *Words;
enum { RECENT = 4096 };

int main(void) {
  rootle_init(NULL);
  List kept = count_to(100);
  Words ROOTLE_GC *recent = rootle_alloc_array(0, 0, RECENT);
  size_t total = 0;
  for (long n = 0; total < 10ul << 30; n++) {
    size_t length = n % 1009 == 0 ? 5000 : 2 + n % 127;
    Words words = rootle_alloc(length * sizeof(long), 0);
    CHECK(words[length - 1] == 0);
    words[0] = length;
    words[length - 1] = ~length;
    total += length * sizeof(long);
    if (n % 61 != 0) continue;
    Words old = recent[n % RECENT];
    CHECK(!old || old[old[0] - 1] == ~old[0]);
    recent[n % RECENT] = words;
  }
  CHECK(rootle_stat("heap_bytes") <= 32 << 20);
  printf("allocated %zu GiB, and kept %ld\n", total >> 30, sum(kept));
}
