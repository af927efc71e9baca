// Frames with llvm.gcroot and frames with statepoints alternate on the stacks of several threads.
// ENV: ROOTLE_STRESS=2 ROOTLE_VERIFY=1
// MANAGED: inputs/frames.ll
// FLAGS: -pthread
// STDOUT: done
#include "check.h"
#include <pthread.h>
#include <setjmp.h>
#include <string.h>

typedef long Step(long depth);
long with_plain_roots(long depth, Step *next);
long with_typed_roots(long depth, Step *next);
extern long shadow_moves;

static _Thread_local jmp_buf *escape;
static _Thread_local long described;

static void count_described(void **slot, const void *metadata, void *data) {
  described += metadata && !strcmp(metadata, "cell") && *slot;
}

// Returns 2 for each level: one from its own object, and one from the shadow frame's.
static long descend(long depth) {
  if (depth == 0) {
    if (escape) longjmp(*escape, 1);
    rootle_visit_shadow_roots(NULL, count_described, NULL);
    rootle_collect();
    return 0;
  }
  List own = count_to(1);
  long below = (depth % 2 ? with_plain_roots : with_typed_roots)(depth - 1, descend);
  return below + sum(own);
}

static void *work(void *unused) {
  rootle_thread_attach();
  jmp_buf target;
  escape = &target;
  if (!setjmp(target)) descend(5);
  escape = NULL;
  CHECK(descend(10) == 20 && described == 5);
  rootle_thread_detach();
  return NULL;
}

int main(void) {
  rootle_init(NULL);
  pthread_t threads[3];
  for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, work, NULL);
  work(NULL);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
#ifdef __OPTIMIZE__ // Unoptimised frames are full of dead copies, which pin.
  CHECK(shadow_moves > 0);
#endif
  puts("done");
}
