// Old objects that threads keep moving between old objects, frames and handles are all marked.
// OPT: O2
// TIMEOUT: 30
// FLAGS: -pthread
// ENV: ROOTLE_MAX_PAUSE=100us ROOTLE_WORKERS=2 STEPS=60000
// ENV: ROOTLE_MAX_PAUSE=100us ROOTLE_WORKERS=1 STEPS=60000
// ENV: ROOTLE_MAX_PAUSE=1ms ROOTLE_WORKERS=1 STEPS=1500 ROOTLE_STRESS=20 ROOTLE_VERIFY=1
// STDOUT: nothing lost
#include "check.h"
#include <pthread.h>

enum { THREADS = 2, CELLS = 3 };

static long steps;

static void *shuffle(void *seed) {
  CHECK(rootle_thread_attach() == 0);
  long count = steps / 16, expected = count + 3;
  List ROOTLE_GC *slots = rootle_alloc_array(0, 0, count);
  for (long i = 0; i < count; i++) slots[i] = count_to(CELLS);
  List in_frame = count_to(CELLS), *outside = calloc(1, sizeof *outside);
  rootle_handle handle = rootle_handle_new(count_to(CELLS));
  *outside = count_to(CELLS);
  uint64_t random = (uint64_t)seed;
  for (long step = 0; step < steps || rootle_stat("marking_cycles") < 3; step++) {
    random = random * 6364136223846793005U + 1;
    List ROOTLE_GC *slot = &slots[(random >> 33) % count];
    List taken = *slot;
    if (step % 64 == 0) {
      *slot = rootle_handle_get(handle);
      rootle_handle_free(handle);
      handle = rootle_handle_new(taken);
    } else if (step % 64 == 1) {
      *slot = *outside;
      *outside = taken;
    } else if (step % 2) {
      *slot = in_frame;
      in_frame = taken;
    } else {
      // Its first cell dies, and the rest is held by a young one.
      *slot = cons(1, taken->next);
      slots[(random >> 17) % count]->next = count_to(CELLS)->next;
    }
  }
  long total = sum(in_frame) + sum(*outside) + sum(rootle_handle_get(handle));
  for (long i = 0; i < count; i++) total += sum(slots[i]);
  CHECK(total == 6 * expected);
  free(outside);
  return NULL;
}

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  steps = atol(getenv("STEPS")) / (IS_EMULATED ? 3 : 1);
  pthread_t threads[THREADS];
  for (long i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, shuffle, (void *)i) == 0);
  for (long i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
  puts("nothing lost");
}
