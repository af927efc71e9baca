// Dynamic, over-aligned and large frames, with their roots in slots or in registers.
// VARIANT: slots
// VARIANT: registers -mllvm -max-registers-for-gc-values=16 -mllvm -fixup-allow-gcptr-in-csr
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 192
#include "check.h"

static long descend(int level);

#define FRAME(name, locals, touch)                  \
  NOINLINE static long name(int level) {            \
    locals;                                         \
    touch;                                          \
    List a = count_to(2), b = count_to(3);          \
    long ROOTLE_GC *inside = &count_to(3)->next->next->value; \
    long below = descend(level);                    \
    touch;                                          \
    return below + sum(a) + sum(b) + *inside;       \
  }

#define DYNAMIC volatile char dynamic[level * 24 + 1]
#define ALIGNED _Alignas(256) volatile char aligned[8]

FRAME(plain, , )
FRAME(is_dynamic, DYNAMIC, dynamic[level] = 1)
FRAME(is_aligned, ALIGNED, aligned[level % 8] = 1)
FRAME(is_both, DYNAMIC; ALIGNED, dynamic[level] = aligned[level % 8] = 1)
FRAME(is_large, volatile char large[70000], large[level] = 1)

NOINLINE static long descend(int level) {
  static long (*const frames[])(int) = {plain, is_dynamic, is_aligned, is_both, is_large};
  if (level > 0) return frames[level % 5](level - 1);
  rootle_collect();
  return 0;
}

int main(void) {
  rootle_init(NULL);
  printf("%ld\n", descend(16));
}
