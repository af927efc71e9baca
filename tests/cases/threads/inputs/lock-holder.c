// Foreign code that is nearly always inside a lock of libc, and reaches no safepoint.
#define _GNU_SOURCE
#include "team.h"
#include <dlfcn.h>
#include <link.h>

static int linger(struct dl_phdr_info *info, size_t size, void *unused) {
  for (volatile int i = 0; i < 20000; i++) {
  }
  return 1;
}

void hold_locks(int *may_stop) {
  while (!LOAD(*may_stop)) {
    dl_iterate_phdr(linger, NULL);
    for (int i = 0; i < 100; i++) {
      void *volatile memory = malloc(100000);
      free(memory);
    }
    CHECK(dlsym(RTLD_NEXT, "no such symbol") == NULL);
  }
}
