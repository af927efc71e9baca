// Past a frame that cannot be stepped, the stack is ambiguous: what it holds stays, and the rest moves.
// FOREIGN: inputs/no-cfi.c -fno-asynchronous-unwind-tables -fno-unwind-tables
// VARIANT: spilled
// VARIANT: registers -mllvm -max-registers-for-gc-values=4 -mllvm -fixup-allow-gcptr-in-csr
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 6 55 abcde
#include "check.h"

long without_cfi(long (*callback)(long));

static long collect(long n) {
  List inner = count_to(4);
  uint64_t moved = rootle_stat("objects_moved");
  rootle_collect();
  CHECK(rootle_stat("objects_moved") > moved && sum(inner) == 10);
  return n;
}

int main(void) {
  rootle_init(NULL);
  List first = count_to(3), second = count_to(10);
  // These are pinned by a list that lies in the heap.
  static char *letters[5];
  for (volatile int i = 0; i < 5; i++) *(letters[i] = (char *)rootle_alloc(8, 0)) = 'a' + i;
  without_cfi(collect);
  printf("%ld %ld ", sum(first), sum(second));
  for (int i = 0; i < 5; i++) putchar(*letters[i]);
  putchar('\n');
}
