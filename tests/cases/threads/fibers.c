// Ten thousand fibers hold references while suspended, and resume on whichever thread is free.
// VARIANT: spilled
// VARIANT: registers -mllvm -max-registers-for-gc-values=4 -mllvm -fixup-allow-gcptr-in-csr
// OPT: O2
// FLAGS: -pthread
// ENV: FIBERS=10000
// ENV: FIBERS=100 ROOTLE_STRESS=20 ROOTLE_VERIFY=1
// TIMEOUT: 30
// STDOUT: all fibers finished, and each ran on 3 threads
#include "inputs/team.h"
#include <ucontext.h>

enum { THREADS = 3, ROUNDS = 6, STACK_BYTES = 16 << 10 };

static struct Fiber {
  ucontext_t context, *scheduler;
  char *stack;
  int thread, threads_seen, is_done;
} *fibers;
static int fiber_count;
static pthread_barrier_t round_ended;

NOINLINE static long yield_below(struct Fiber *self, int depth) {
  List held = count_to(depth + 1);
  if (depth > 0) return yield_below(self, depth - 1) + sum(held);
  self->threads_seen |= 1 << self->thread;
  CHECK(swapcontext(&self->context, self->scheduler) == 0);
  return sum(held);
}

static void run(int index) {
  struct Fiber *self = &fibers[index];
  List history = 0;
  for (int round = 0; round < ROUNDS - 1; round++) {
    history = cons(index, history);
    CHECK(yield_below(self, 2) == 1 + 3 + 6);
  }
  self->is_done = sum(history) == (long)index * (ROUNDS - 1);
  setcontext(self->scheduler);
}

static void *schedule(void *number) {
  CHECK(rootle_thread_attach() == 0);
  List kept = count_to(10);
  ucontext_t scheduler;
  for (int round = 0; round < ROUNDS; round++) {
    for (int i = ((long)number + round) % THREADS; i < fiber_count; i += THREADS) {
      fibers[i].scheduler = &scheduler;
      fibers[i].thread = (long)number;
      CHECK(swapcontext(&scheduler, &fibers[i].context) == 0);
    }
    round % 2 ? rootle_collect() : rootle_collect_minor();
    pthread_barrier_wait(&round_ended);
  }
  CHECK(sum(kept) == 55);
  return NULL;
}

static void create(int index) {
  struct Fiber *fiber = &fibers[index];
  fiber->stack = malloc(STACK_BYTES);
  rootle_fiber_register(fiber->stack, STACK_BYTES);
  CHECK(getcontext(&fiber->context) == 0);
  fiber->context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_BYTES};
  makecontext(&fiber->context, (void (*)(void))run, 1, index);
}

int main(void) {
  rootle_init(NULL);
  fiber_count = atoi(getenv("FIBERS"));
  fibers = calloc(fiber_count, sizeof *fibers);
  for (int i = 0; i < fiber_count; i++) create(i);
  pthread_barrier_init(&round_ended, NULL, THREADS);
  pthread_t threads[THREADS];
  for (long i = 0; i < THREADS; i++) threads[i] = start(schedule, (void *)i);
  for (int i = 0; i < THREADS; i++) join(threads[i]);
  for (int i = 0; i < fiber_count; i++) {
    CHECK(fibers[i].is_done && fibers[i].threads_seen == (1 << THREADS) - 1);
    rootle_fiber_unregister(fibers[i].stack);
    free(fibers[i].stack);
  }
  rootle_collect();
  CHECK(rootle_stat("live_bytes") < 1024);
  printf("all fibers finished, and each ran on %d threads\n", THREADS);
}
