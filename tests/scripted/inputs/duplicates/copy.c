// Compiled twice, with frames of different shapes, so that the linker discards one copy of `hold`.
#include "check.h"

// In C++ this is a comdat, and in C a weak definition.
#ifdef __cplusplus
extern "C" inline
#else
__attribute__((weak))
#endif
NOINLINE long hold(long n) {
  volatile long padding[PADDING];
  padding[0] = n;
  List list = count_to(n);
  rootle_collect();
  return sum(list) + padding[0] - n;
}

#ifdef __cplusplus
extern "C"
#endif
long CALLER(void) { return hold(PADDING) + hold(2); }
