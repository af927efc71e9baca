// A pin ends when its function does, and musttail ends the function before the call.
// OPT: O2
// REFUSED: musttail-cast.c:10: in function `pass`: a reference cast to a plain pointer...musttail
// REFUSED: cure: pass the reference itself
#include "check.h"

long take(void *pointer);

long pass(void *unused) {
  __attribute__((musttail)) return take((void *)cons(1, 0));
}
