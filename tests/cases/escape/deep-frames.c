// An object in an old frame is read again by minor collections while it is lent, and only then.
// OPT: O2
// ENV: ROOTLE_WORKERS=1
// ENV: ROOTLE_VERIFY=1
// STDOUT: done
#include "check.h"

enum { DEPTH = 3000, FEW_FRAMES = 100 };

static List volatile kept;

static long frames_in_minor(void) {
  long before = (long)rootle_stat("frames_walked");
  rootle_collect_minor();
  return (long)rootle_stat("frames_walked") - before;
}

NOINLINE static long total_of(List list) { return list->value + sum(list->next); }

// Each frame holds an object of its own. The innermost writes into the outermost's.
NOINLINE static long descend(long depth, List lent) {
  List own = cons(depth, kept);
  long total = 0;
  if (depth > 0) {
    total = descend(depth - 1, lent);
  } else {
    CHECK(frames_in_minor() > DEPTH / 2 && frames_in_minor() < FEW_FRAMES);
    lent->next = count_to(4);
    CHECK(frames_in_minor() > DEPTH / 2 && frames_in_minor() < FEW_FRAMES);
  }
  return total + total_of(own);
}

NOINLINE static void lend(long value) {
  List lent = cons(value, 0);
  CHECK(descend(DEPTH, lent) == (DEPTH + 1) * (DEPTH / 2 + 3L));
  for (int i = 0; i < 100; i++) kept = count_to(1000);
  CHECK(total_of(lent) == value + 10);
}

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  for (volatile long round = 0; round < 2; round++) {
    kept = count_to(2);
    lend(round);
  }
  puts("done");
}
