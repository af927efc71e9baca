// longjmp leaves managed frames behind, and lands in a managed frame whose references have moved.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 55 6
#include "check.h"
#include <setjmp.h>

static jmp_buf escape;

NOINLINE static long descend(int depth) {
  List list = count_to(3);
  if (depth == 0) longjmp(escape, 1);
  return descend(depth - 1) + sum(list);
}

NOINLINE static long attempt(void) {
  // C keeps the value of a local that does not change after setjmp, volatile or not.
  List kept = count_to(10);
  if (setjmp(escape) == 0) descend(5);
  rootle_collect();
  return sum(kept);
}

int main(void) {
  rootle_init(NULL);
  List kept = count_to(3);
  long total = attempt();
  printf("%ld %ld\n", total, sum(kept));
}
