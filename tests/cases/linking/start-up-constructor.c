// A library that is loaded at start-up may collect before main, with the loader's entry point on the stack.
// OPT: O2
// LIBRARY: inputs/starts-runtime.c
// FLAGS: ./libstarts-runtime.so
// ENV: ROOTLE_MAX_PAUSE= ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 10
#include "check.h"

List made_at_start_up(void);

int main(void) {
  rootle_collect();
  printf("%ld\n", sum(made_at_start_up()));
}
