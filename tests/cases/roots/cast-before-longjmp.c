// A cast that runs again through longjmp keeps its earlier object pinned too.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 1 2
#include <setjmp.h>

#include "check.h"

typedef long ROOTLE_GC Number;

/* The frame pins its own objects, so this one shows that others move. */
Number *bystander;
static jmp_buf again;
static int turn;
static long elsewhere;

__attribute__((noinline)) static void make_bystander(void) { bystander = rootle_alloc(8, 0); }

int main(void) {
  rootle_init(NULL);
  make_bystander();
  long *kept[2];
  long *volatile *outside = malloc(sizeof *outside);
  for (turn = 0; turn < 2; turn++) {
    if (setjmp(again) == 0) {
      Number *number = rootle_alloc(8, 0);
      *number = turn + 1;
      *outside = (long *)number;
      longjmp(again, 1);
    }
    if (turn == 0) {
      long *first = *outside;
      *outside = &elsewhere;
      __asm__("" : "+r"(first));
      kept[0] = first;
    } else {
      kept[1] = *outside;
    }
  }
  rootle_collect();
  printf("%ld %ld\n", *kept[0], *kept[1]);
  free((void *)outside);
}
