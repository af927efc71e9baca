// References survive an invoke on both of its edges, and collections inside destructors and handlers.
// FLAGS: -lstdc++
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: returned 15, kept 10 and 3
// STDOUT: unwinding with 6
// STDOUT: caught 15, kept 10 and 3
#include "check.h"

struct Announcer {
  List list = count_to(3);
  bool armed;
  ~Announcer() {
    count_to(2);
    if (armed) printf("unwinding with %ld\n", sum(list));
  }
};

NOINLINE static long work(bool throws) {
  Announcer announcer;
  announcer.armed = throws;
  long total = sum(count_to(5));
  if (throws) throw total;
  return total;
}

NOINLINE static void attempt(bool throws) {
  List kept = count_to(4);
  long ROOTLE_GC *inside = &kept->next->next->value;
  try {
    long total = work(throws);
    printf("returned %ld, kept %ld and %ld\n", total, sum(kept), *inside);
  } catch (long total) {
    count_to(2);
    printf("caught %ld, kept %ld and %ld\n", total, sum(kept), *inside);
  }
}

int main() {
  rootle_init(nullptr);
  attempt(false);
  attempt(true);
}
