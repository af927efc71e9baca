// A context switch that the runtime cannot see, as a coroutine library's is.
#include <ucontext.h>

void *switch_contexts(void *pair) {
  ucontext_t **contexts = pair;
  volatile int is_resumed = 0;
  getcontext(contexts[0]);
  if (!is_resumed++) setcontext(contexts[1]);
  return pair;
}
