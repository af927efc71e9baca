/* What the probes share. A probe times one mechanism and reports figures by name. */
#ifndef PROBE_H
#define PROBE_H

#include <string.h>

#include "clock.h"
#include "workload.h"

static inline void report(const char *name, double value) { fprintf(stderr, "bench: %s=%f\n", name, value); }

static inline void require(int condition, const char *failure) {
  if (!condition) {
    fprintf(stderr, "%s\n", failure);
    exit(1);
  }
}

/* The shortest of three full collections. */
static inline double full_collection_ms(void) {
  uint64_t best = UINT64_MAX;
  for (int i = 0; i < 3; i++) {
    uint64_t start = now_ns();
    collect();
    uint64_t elapsed = now_ns() - start;
    best = elapsed < best ? elapsed : best;
  }
  return (double)best / 1e6;
}

/* A memory figure of /proc/self/status, such as "VmRSS:". */
static inline double status_mib(const char *field) {
  FILE *status = fopen("/proc/self/status", "r");
  require(status != NULL, "cannot open /proc/self/status");
  char line[256];
  do
    require(fgets(line, sizeof line, status) != NULL, "no such field in /proc/self/status");
  while (strncmp(line, field, strlen(field)) != 0);
  fclose(status);
  return strtod(line + strlen(field), NULL) / 1024;
}

#endif
