// Foreign frames whose CFI is more than "the CFA is the stack pointer plus a constant".
#include <stdlib.h>

typedef long Callback(long);

static void use(void *memory) { __asm__ volatile("" : : "r"(memory) : "memory"); }

// On x86-64, gcc finds this frame's CFA and saved registers by expressions that read memory.
long realigned(Callback *callback, long n) {
  _Alignas(64) char aligned[64];
  char sized[n];
  use(aligned);
  use(sized);
  long result = callback(n);
  use(aligned);
  return result;
}

// The call comes after an epilogue, so its row needs remember_state and restore_state.
long after_an_epilogue(Callback *callback, long n) {
  long first = callback(1);
  if (__builtin_expect(first == n, 1)) return first;
  return callback(n) + first - 1;
}

// Saves every callee-saved register and fills it with something else.
long crowded(Callback *callback, long n) {
  static volatile long zero;
  long a = zero, b = zero, c = zero, d = zero, e = zero, f = zero, g = zero, h = zero, i = zero, j = zero;
  long result = callback(n);
  use(&result);
  return ((((((((((result ^ a) + b) ^ c) + d) ^ e) + f) ^ g) + h) ^ i) + j);
}

// The call is the last instruction, so its return address lies outside the function.
void ends_with_a_call(void (*callback)(void)) {
  char padding[200];
  use(padding);
  callback();
  __builtin_unreachable();
}
