// Four threads allocate known amounts at five sites, and keep some. The test names lines here.
#include "check.h"
#include <pthread.h>

typedef rootle_ref ROOTLE_GC *Cell;
enum { THREADS = 4, ROUNDS = 500 };

Cell kept[THREADS];
_Thread_local Cell volatile latest;

static inline __attribute__((always_inline)) void make(long thread, size_t bytes, int keeps) {
  Cell cell = rootle_alloc(bytes, 1);
  latest = cell;
  if (!keeps) return;
  *cell = kept[thread];
  kept[thread] = cell;
}

NOINLINE static void small(long thread) {
  for (int i = 0; i < 500; i++) make(thread, 24, i % 5 == 0);
}

NOINLINE static void twin(long thread) {
  for (int i = 0; i < 500; i++) make(thread, 24, i % 2 == 0);
}

NOINLINE static void medium(long thread) {
  for (int i = 0; i < 10; i++) make(thread, 2000, i < 2);
}

NOINLINE static void large(long thread, int round) { make(thread, 20000, round % 5 == 0); }

NOINLINE static void brief(long thread) {
  for (int i = 0; i < 200; i++) make(thread, 100, 0);
}

static void *work(void *number) {
  rootle_thread_attach();
  for (int round = 0; round < ROUNDS; round++) {
    small((long)number);
    twin((long)number);
    medium((long)number);
    large((long)number, round);
    brief((long)number);
  }
  latest = 0;
  return NULL;
}

int main(void) {
  rootle_init(NULL);
  pthread_t threads[THREADS];
  for (long i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)i);
  for (long i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}
