// Memory that is given back and taken again is zero, and its neighbours are intact, with any page size.
// ARCH: aarch64
// OPT: O2
// FLAGS: -static
// ENV: QEMU_PAGESIZE=16384
// ENV: QEMU_PAGESIZE=65536
// ENV: QEMU_PAGESIZE=65536 ROOTLE_STRESS=500 ROOTLE_VERIFY=1
// STDOUT: 55
#include "check.h"
#include <unistd.h>

enum { BUFFERS = 1000, BYTES = 20000, KEPT_EVERY = 7 };
typedef char ROOTLE_GC *Buffer;

NOINLINE static void check_all(Buffer buffer, char value) {
  for (int i = 0; i < BYTES; i++) CHECK(buffer[i] == value);
}

int main(void) {
  CHECK(!IS_EMULATED || getpagesize() == atoi(getenv("QEMU_PAGESIZE")));
  rootle_init(NULL);
  List kept = count_to(10);
  Buffer ROOTLE_GC *buffers = rootle_alloc_array(0, 0, BUFFERS);
  for (char round = 1; round <= 3; round++) {
    for (int i = 0; i < BUFFERS; i++) {
      Buffer buffer = rootle_alloc(BYTES, 0);
      check_all(buffer, 0);
      for (int at = 0; at < BYTES; at++) buffer[at] = round;
      buffers[i] = buffer;
    }
    for (int i = 0; i < BUFFERS; i++)
      if (i % KEPT_EVERY) buffers[i] = 0;
    rootle_collect();
    for (int i = 0; i < BUFFERS; i += KEPT_EVERY) check_all(buffers[i], round);
  }
  printf("%ld\n", sum(kept));
}
