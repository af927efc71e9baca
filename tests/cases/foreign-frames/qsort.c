// Managed frames on both sides of libc's qsort keep their roots.
// VARIANT: spilled
// VARIANT: registers -mllvm -max-registers-for-gc-values=4 -mllvm -fixup-allow-gcptr-in-csr
// OPT: O2
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 1 2 3 4 5 6 7 8 kept 55 6
#include "check.h"

static int compare(const void *a, const void *b) {
  List left = cons(*(const long *)a, 0), right = cons(*(const long *)b, 0);
  rootle_collect();
  return (left->value > right->value) - (left->value < right->value);
}

int main(void) {
  rootle_init(NULL);
  List kept = count_to(10), other = count_to(3);
  long numbers[] = {5, 3, 8, 1, 7, 2, 6, 4};
  qsort(numbers, 8, sizeof *numbers, compare);
  for (int i = 0; i < 8; i++) printf("%ld ", numbers[i]);
  printf("kept %ld %ld\n", sum(kept), sum(other));
}
