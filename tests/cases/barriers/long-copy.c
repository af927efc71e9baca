// No collection comes between a long copy of references and its barrier, though another thread asks all the time.
// OPT: O2
// FLAGS: -pthread
// VARIANT: default
// VARIANT: ambiguous --roots=ambiguous
// STDOUT: done
#include "check.h"
#include <pthread.h>
#include <string.h>

enum { COUNT = 1 << 20, DISTINCT = 64, TURNS = IS_EMULATED ? 4 : 20 };

static _Atomic int is_copying, is_done;

static void *collect(void *unused) {
  rootle_thread_attach();
  while (!is_done) {
    if (is_copying) is_copying = 0, rootle_collect_minor();
    else rootle_poll();
  }
  return NULL;
}

// It has no safepoint, and so no stack map.
static void copy(void *to, void *from) { is_copying = 1, memcpy(to, from, COUNT * sizeof(List)); }
static void (*volatile copier)(void *, void *) = copy;

int main(void) {
  rootle_init(NULL);
  List ROOTLE_GC *from = rootle_alloc_array(0, 0, COUNT);
  List *places[] = {(List *)rootle_alloc_array(0, 0, COUNT), malloc(COUNT * sizeof(List))};
  pthread_t collector;
  pthread_create(&collector, NULL, collect, NULL);
  for (int turn = 0; turn < TURNS; turn++) {
    List *to = places[turn % 2];
    for (int i = 0; i < DISTINCT; i++) from[i] = cons(turn, 0);
    // The copy is slow while it faults its pages in.
    if (turn % 2) free(to), to = places[1] = malloc(COUNT * sizeof(List));
    if (turn % 4 < 2) copier(to, (void *)from);
    else is_copying = 1, memcpy(to, (void *)from, COUNT * sizeof(List));
    for (int i = 0; i < DISTINCT; i++) CHECK(to[i] == from[i] && to[i]->value == turn);
    count_to(10), rootle_collect_minor();
  }
  is_done = 1;
  pthread_join(collector, NULL);
  puts("done");
}
