// An address is held as an integer across a collection, and made a reference again.
// REFUSED: integer.c:12: in function `disguise`: an integer is turned back into a reference
// REFUSED: the call of `rootle_collect` on line 11
// REFUSED: cure: keep the reference itself
#include "check.h"

long disguise(List list) {
  uintptr_t address = (uintptr_t)list;
  list = 0;

  rootle_collect();
  return sum((List)address);
}
