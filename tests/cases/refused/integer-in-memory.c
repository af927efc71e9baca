// The same through a global, and hidden by an exclusive or.
// OPT: O2
// REFUSED: integer-in-memory.c:11: in function `disguise`: an integer is turned back
#include "check.h"

uintptr_t hidden;

long disguise(void) {
  hidden = (uintptr_t)cons(1, 0) ^ 0x5555;
  cons(2, 0);
  return ((List)(hidden ^ 0x5555))->value;
}
