// A C++ exception, thrown and caught in foreign code, passes through managed frames.
// FOREIGN: inputs/catcher.cpp
// FLAGS: -lstdc++
// VARIANT: spilled
// VARIANT: registers -mllvm -max-registers-for-gc-values=4 -mllvm -fixup-allow-gcptr-in-csr
// OPT: O2
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: caught 3, kept 55 6
#include "check.h"

void throw_error(void);
int catch_error(long (*body)(int), int argument);

NOINLINE static long descend(int depth) {
  List list = count_to(3);
  if (depth == 0) throw_error();
  return depth > 0 ? descend(depth - 1) + sum(list) : 0;
}

int main(void) {
  rootle_init(NULL);
  List kept = count_to(10), other = count_to(3);
  int caught = 0;
  for (int depth = 0; depth < 3; depth++) {
    caught += catch_error(descend, depth);
    rootle_collect();
  }
  printf("caught %d, kept %ld %ld\n", caught, sum(kept), sum(other));
}
