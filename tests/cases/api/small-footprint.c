// A program that allocates little stays under 5 MB resident, and starts no thread.
// OPT: O2
// ARCH: x86_64
// STDOUT: small
#include "check.h"
#include <string.h>

static long status(const char *field) {
  char line[256];
  FILE *file = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, file) && strncmp(line, field, strlen(field)) != 0) {
  }
  fclose(file);
  return atol(line + strlen(field));
}

int main(void) {
  rootle_init(NULL);
  List kept = count_to(1000);
  rootle_collect();
  CHECK(sum(kept) == 500500 && status("Threads:") == 1 && status("VmHWM:") * 1024 < 5000000);
  puts("small");
}
