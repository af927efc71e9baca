// A thread spins in each kind of loop and recursion, none of which allocates, while another
// collects. Without a poll, the collection would wait for ever.
// ENV: ROOTLE_VERIFY=1
// FLAGS: -pthread
// TIMEOUT: 20
// STDOUT: done
#include "check.h"
#include <pthread.h>
#include <semaphore.h>

static volatile int stop;
static sem_t started;

#define SPIN(name) NOINLINE static long name(List ring)

SPIN(endless) {
  while (!stop) {}
  return ring->value;
}

SPIN(chasing) {
  while (!stop) ring = ring->next;
  return ring->value;
}

SPIN(counted) {
  long total = 0;
  for (long i = 0; i < 1L << 60 && !stop; i++) total += ring->value ^ i;
  return total;
}

SPIN(nested_short) {
  volatile long total = 0;
#define SHORT(i) for (int i = 0; i < 4000 && !stop; i++)
  SHORT(a) SHORT(b) SHORT(c) SHORT(d) SHORT(e) total += ring->value;
  return total;
}

SPIN(irreducible) {
  if (ring->value) goto second;
first:
  ring = ring->next;
  if (stop) return 0;
second:
  ring = ring->next->next;
  if (!stop) goto first;
  return 1;
}

SPIN(computed_goto) {
  static void *volatile targets[] = {&&again, &&done};
again:
  ring = ring->next;
  goto *targets[stop];
done:
  return ring->value;
}

NOINLINE static long branch(List ring, int depth) {
  return stop || depth == 0 ? 1 : branch(ring->next, depth - 1) * 3 ^ branch(ring, depth - 1) * 5;
}
SPIN(tree_recursion) { return branch(ring, 100); }

static long (*volatile next_step)(List);
SPIN(tail_calls) {
  if (stop) return ring->value;
  __attribute__((musttail)) return next_step(ring->next);
}

static void *spin(void *function) {
  rootle_thread_attach();
  List ring = count_to(2);
  ring->next->next = ring;
  sem_post(&started);
  ((long (*)(List))function)(ring);
  CHECK(ring->next->next == ring && ring->value == 1);
  rootle_thread_detach();
  return NULL;
}

int main(void) {
  rootle_init(NULL);
  sem_init(&started, 0, 0);
  next_step = tail_calls;
  void *spins[] = {endless, chasing, counted, nested_short, irreducible, computed_goto, tree_recursion, tail_calls};
  for (size_t i = 0; i < sizeof spins / sizeof *spins; i++) {
    pthread_t thread;
    stop = 0;
    pthread_create(&thread, NULL, spin, spins[i]);
    sem_wait(&started);
    for (int round = 0; round < 3; round++) {
      nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
      rootle_collect();
    }
    stop = 1;
    pthread_join(thread, NULL);
  }
  puts("done");
}
