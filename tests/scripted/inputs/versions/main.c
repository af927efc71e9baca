// Puts a frame from each version of LLVM on one stack, and collects at the top.
#include "check.h"

typedef long Link(long (*next)(void *), void *rest);
Link from_14, from_16, from_19, from_22;

static long descend(void *rest) {
  Link **links = rest;
  if (*links) return (*links)(descend, links + 1);
  rootle_collect();
  return 0;
}

int main(void) {
  rootle_init(NULL);
  Link *links[] = {from_14, from_16, from_19, from_22, NULL};
  printf("%ld\n", descend(links));
}
