// Built twice, with the same code under two names, so that both are loaded at one address.
#include "check.h"

#ifndef NAME
#define NAME first
#endif

static rootle_ref volatile latest;

NOINLINE static void NAME(void) {
  for (int i = 0; i < 7; i++) latest = rootle_alloc(40, 0);
}

void enter(void) {
  NAME();
  latest = 0;
}
