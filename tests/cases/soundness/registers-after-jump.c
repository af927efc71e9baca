// A caller's root in a callee-saved register moves between setjmp and longjmp.
// OPT: O2
// FLAGS: -mllvm -max-registers-for-gc-values=4 -mllvm -fixup-allow-gcptr-in-csr
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 42
#include "check.h"
#include <setjmp.h>

static jmp_buf buffer;

NOINLINE static void collect_and_jump(void) {
  rootle_collect();
  longjmp(buffer, 1);
}

NOINLINE static void protect(void) {
  if (!setjmp(buffer)) collect_and_jump();
}

int main(void) {
  rootle_init(NULL);
  long ROOTLE_GC *first = rootle_alloc(8, 0), *second = rootle_alloc(8, 0);
  *first = 40;
  *second = 2;
  protect();
  printf("%ld\n", *first + *second);
}
