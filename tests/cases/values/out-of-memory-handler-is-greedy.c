// A handler that uses up its reserve ends the process, and is not called again.
// FAILS: in the out_of_memory handler, whose reserve is used up
#include "check.h"

static List hoard;

static void fill(size_t bytes) {
  static int calls;
  CHECK(bytes == 0 || ++calls == 1);
  for (;;) hoard = cons(0, hoard);
}

int main(void) {
  rootle_init(&(rootle_config){.max_heap_bytes = 1 << 20, .out_of_memory = fill});
  fill(0);
}
