// Roots beyond foreign frames are found whatever the frames' CFI, even roots in registers they saved.
// FOREIGN: inputs/odd-frames.c -fno-align-functions
// VARIANT: spilled
// VARIANT: registers -mllvm -max-registers-for-gc-values=4 -mllvm -fixup-allow-gcptr-in-csr
// OPT: O2
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 10 10 10
// STDOUT: kept 55
#include "check.h"

typedef long Callback(long), Foreign(Callback *, long);
Foreign realigned, after_an_epilogue, crowded;
void ends_with_a_call(void (*callback)(void));

static List global;

static long triangle(long n) { return sum(count_to(n)); }

NOINLINE static long through(Foreign *foreign) {
  List a = count_to(2), b = count_to(3), c = count_to(4);
  long result = foreign(triangle, 4);
  CHECK(sum(a) == 3 && sum(b) == 6 && sum(c) == 10);
  return result;
}

static void finish(void) {
  rootle_collect();
  printf("kept %ld\n", sum(global));
  exit(0);
}

int main(void) {
  rootle_init(NULL);
  printf("%ld %ld %ld\n", through(realigned), through(after_an_epilogue), through(crowded));
  global = count_to(10);
  ends_with_a_call(finish);
  return 1;
}
