// Linked into test programs. Tells the harness, at exit, what the collector did.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

uint64_t rootle_stat(const char *name);

__attribute__((destructor)) static void report(void) {
  static const char *const names[] = {"collections", "objects_moved", "frames_walked", "allocated_bytes"};
  const char *path = getenv("ROOTLE_TEST_REPORT");
  FILE *file = path ? fopen(path, "a") : NULL;
  if (!file) return;
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    fprintf(file, "%s %llu\n", names[i], (unsigned long long)rootle_stat(names[i]));
  fclose(file);
}
