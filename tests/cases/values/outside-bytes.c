// Small objects that own much memory outside the heap bring collections on, young or old.
// OPT: O2
// STDOUT: at most a twentieth was held at once
#include "check.h"

enum { BUFFERS = 20000, BYTES = 1 << 20, RECENT = 20 };
static long held, most;

static void release(rootle_ref buffer) { held--; }

int main(void) {
  rootle_init(NULL);
  rootle_ref ROOTLE_GC *recent = rootle_alloc_array(0, 0, RECENT);
  for (long i = 0; i < BUFFERS; i++) {
    rootle_ref buffer = recent[i % RECENT] = rootle_alloc(8, 0);
    rootle_set_outside_bytes(buffer, BYTES);
    rootle_finalize(buffer, release);
    most = ++held > most ? held : most;
    rootle_run_finalizers();
  }
  rootle_collect();
  rootle_run_finalizers();
  rootle_collect();
  CHECK(held == RECENT && rootle_stat("outside_bytes") == RECENT * BYTES);
  rootle_set_outside_bytes(recent[0], 0);
  CHECK(rootle_stat("outside_bytes") == (RECENT - 1) * BYTES);
  CHECK(most < BUFFERS / 20);
  puts("at most a twentieth was held at once");
}
