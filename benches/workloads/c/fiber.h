/* Fibers that a scheduler wakes one at a time. Boehm cannot scan their stacks. */
#ifndef FIBER_H
#define FIBER_H

#include <sys/mman.h>
#include <ucontext.h>

#include "collector.h"

enum { FIBER_STACK_BYTES = 16 << 10 };

static ucontext_t scheduler, *running_fiber;

static inline void fiber_wake(ucontext_t *fiber) {
  running_fiber = fiber;
  swapcontext(&scheduler, fiber);
}

static inline void fiber_sleep(void) { swapcontext(running_fiber, &scheduler); }

static __attribute__((noinline)) void fiber_prepare(ucontext_t *fiber, char *stack, void (*body)(void)) {
  rootle_fiber_register(stack, FIBER_STACK_BYTES);
  getcontext(fiber);
  fiber->uc_stack = (stack_t){.ss_sp = stack, .ss_size = FIBER_STACK_BYTES};
  makecontext(fiber, body, 0);
}

/* Runs each until it first sleeps. `body` never returns. */
static inline ucontext_t *fibers_start(long count, void (*body)(void)) {
  ucontext_t *fibers = calloc((size_t)count + 1, sizeof *fibers);
  char *stacks = mmap(NULL, ((size_t)count + 1) * FIBER_STACK_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (!fibers || stacks == MAP_FAILED)
    abort();
  for (long i = 0; i < count; i++) {
    fiber_prepare(&fibers[i], stacks + i * FIBER_STACK_BYTES, body);
    fiber_wake(&fibers[i]);
  }
  return fibers;
}

#endif
