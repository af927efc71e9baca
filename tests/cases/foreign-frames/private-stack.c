// A thread that leaves its stack without a word to the runtime keeps the roots that lie there.
// FOREIGN: inputs/other-stack.c
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 10
// STDOUT: 55
#include "check.h"

void on_private_stack(void (*function)(void));

static void collect(void) {
  List inner = count_to(4);
  rootle_collect();
  printf("%ld\n", sum(inner));
}

int main(void) {
  rootle_init(NULL);
  List outer = count_to(10);
  on_private_stack(collect);
  printf("%ld\n", sum(outer));
}
