// A reference to a local variable survives an exception.
// FLAGS: -lstdc++
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 1 55
#include "check.h"

struct Noted {
  uintptr_t address;
};

NOINLINE static void fail() {
  rootle_collect();
  throw 1;
}

NOINLINE static uintptr_t address_in(Noted ROOTLE_GC *noted) { return *(volatile uintptr_t ROOTLE_GC *)noted; }

NOINLINE long handled(uintptr_t address) {
  Noted local{address};
  auto noted = (Noted ROOTLE_GC *)&local;
  try {
    fail();
  } catch (int) {
    return address_in(noted) == address;
  }
  return 0;
}

int main() {
  rootle_init(nullptr);
  List list = count_to(10);
  long is_intact = handled((uintptr_t)&list);
  printf("%ld %ld\n", is_intact, sum(list));
}
