// Threads that are not attached move noted memory all the while, and no collection misses a reference in it.
// FOREIGN: inputs/store.c
// FLAGS: -pthread
// OPT: O2
// STDOUT: done
#include "inputs/watch.h"
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 2, WORDS = 500 };
static atomic_int is_done;

static void *keep_moving(void *words) {
  for (long round = 0; !is_done; round++) {
    void *moved = realloc(words, (round % 2 ? 8L : 80L) * WORDS);
    CHECK(moved);
    words = moved;
  }
  return words;
}

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  pthread_t threads[THREADS];
  for (int index = 0; index < THREADS; index++) {
    void *words = malloc(8L * WORDS);
    fill(words, 0, WORDS);
    pthread_create(&threads[index], NULL, keep_moving, words);
  }
  for (int round = 0; round < 1000; round++) CHECK(living() == (long)THREADS * WORDS);
  is_done = 1;
  for (int index = 0; index < THREADS; index++) {
    void *words;
    CHECK(pthread_join(threads[index], &words) == 0 && is_filled(words, WORDS));
  }
  puts("done");
}
