// It has all that could ask for static TLS: a thread-local reference, a catch clause and a setjmp.
#include "check.h"
#include <setjmp.h>

static thread_local List kept;
static thread_local volatile char room[1 << 20];

NOINLINE static void fail() { throw 1; }

NOINLINE static void jump_and_collect() {
  jmp_buf place;
  if (!setjmp(place)) longjmp(place, 1);
  rootle_collect();
}

extern "C" long keep_list(long length) {
  kept = count_to(length);
  room[length] = 1;
  uintptr_t before = (uintptr_t)kept;
  try {
    fail();
  } catch (int) {
    jump_and_collect();
  }
  CHECK((uintptr_t)kept != before);
  return sum(kept);
}
