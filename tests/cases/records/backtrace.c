// A backtrace names functions, files and lines, and the functions inlined in a frame.
// OPT: O2
// FLAGS: -g
// GC: unchecked
// STDOUT: done
// STDERR: #0 inner at ...backtrace.c:11, inlined in outer at ...backtrace.c:16 (...program+0x
// STDERR: #1 main at ...backtrace.c:20
#include "check.h"

static inline void inner(void) {
  rootle_print_backtrace();
  puts("done");
}

NOINLINE void outer(void) {
  inner();
}

int main(void) {
  outer();
  return 0;
}
