// A reference that was never set may be live, in a variable or a member, without being read.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// FLAGS: -w
// STDOUT: done
#include "check.h"

typedef struct { long is_present; List list; } Optional;
typedef struct { long is_present; List lists[4]; } Wide;

static uintptr_t stale;

// Leaves an object's old address in the argument registers and on the stack.
NOINLINE void litter(long a, long b, long c, long d, long e, long f) {
  volatile uintptr_t words[64];
  for (int i = 0; i < 64; i++) words[i] = stale;
  __asm__ volatile("" : : "r"(a), "r"(b), "r"(c), "r"(d), "r"(e), "r"(f));
}
#define LITTER() litter(stale, stale, stale, stale, stale, stale)

NOINLINE Optional absent(void) {
  Optional optional;
  optional.is_present = 0;
  return optional;
}

NOINLINE void widen(Wide *result, int index) {
  Wide wide;
  wide.is_present = 0;
  wide.lists[index] = 0;
  *result = wide;
}

NOINLINE long set_late(int count) {
  List previous;
  long total = 0;
  for (int i = 0; i < count; i++) {
    List cell = cons(i, 0);
    if (i > 0) total += previous->value;
    previous = cell;
  }
  return total;
}

int main(int one, char **words) {
  rootle_init(NULL);
  stale = (uintptr_t)count_to(3);
  rootle_collect();
  LITTER();
  Optional optional = absent();
  Wide wide;
  LITTER();
  widen(&wide, one);
  LITTER();
  CHECK(set_late(3 + one) == 3);
  CHECK(!optional.is_present || sum(optional.list));
  CHECK(!wide.is_present || sum(wide.lists[0]));
  puts("done");
}
