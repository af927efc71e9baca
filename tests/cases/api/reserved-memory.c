// Address space that the heap has not reached is not committed, dumped, or locked.
// ARCH: x86_64
// OPT: O2
// ENV: ROOTLE_MAX_HEAP=8g ROOTLE_WORKERS=1
// STDOUT: 55
#include "check.h"
#include <string.h>
#include <sys/mman.h>

// The sum of a field over the mappings that have `flag`, or lack it, in MiB.
static long total(const char *field, const char *flag, int is_wanted) {
  FILE *file = fopen("/proc/self/smaps", "r");
  long sum = 0, kib = 0;
  for (char line[512]; fgets(line, sizeof line, file);) {
    if (strncmp(line, field, strlen(field)) == 0) kib = atol(line + strlen(field));
    if (strncmp(line, "VmFlags:", 8) == 0 && !!strstr(line, flag) == is_wanted) sum += kib;
  }
  fclose(file);
  return sum >> 10;
}

int main(void) {
  rootle_init(NULL);
  List kept = count_to(10);
  CHECK(rootle_alloc(1 << 20, 0));
  rootle_collect();
  CHECK(total("Size:", " wr ", 1) < 64 && total("Size:", " dd ", 0) < 64 && total("Size:", " dd ", 1) > 8000);
  // Without the privilege it fails, and the checks above stand alone.
  mlockall(MCL_CURRENT | MCL_FUTURE);
  for (int round = 0; round < 3; round++) CHECK(sum(count_to(200000)) > 0 && rootle_alloc(4 << 20, 0));
  rootle_collect();
  CHECK(total("Rss:", " rd ", 1) < 100);
  printf("%ld\n", sum(kept));
}
