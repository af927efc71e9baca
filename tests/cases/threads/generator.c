// A generator on an 8 KiB stack switches by its own means, and is dropped while suspended.
// FOREIGN: inputs/own-switch.c
// ENV: ROOTLE_WORKERS=2
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// TIMEOUT: 30
// STDOUT: 1 3 6 10 15, kept 55
#include "check.h"
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 8 << 10, GUARD_BYTES = 1 << 20 };
void *switch_contexts(void *pair);
static ucontext_t consumer, producer;
static List yielded;

static void transfer(ucontext_t *from, ucontext_t *to) {
  ucontext_t *pair[] = {from, to};
  CHECK(rootle_fiber_switch(switch_contexts, pair) == pair);
}

static void produce(void) {
  List list = 0;
  for (long n = 1;; n++) {
    yielded = list = cons(n, list);
    rootle_collect();
    transfer(&producer, &consumer);
  }
}

int main(void) {
  rootle_init(NULL);
  List kept = count_to(10);
  char *guard = mmap(NULL, 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char *stack = guard + GUARD_BYTES;
  CHECK(mprotect(stack, GUARD_BYTES, PROT_READ | PROT_WRITE) == 0);
  rootle_fiber_register(stack, STACK_BYTES);
  getcontext(&producer);
  producer.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
  makecontext(&producer, produce, 0);
  for (int i = 0; i < 5; i++) {
    transfer(&consumer, &producer);
    printf("%s%ld", i ? " " : "", sum(yielded));
    rootle_collect();
  }
  rootle_ref weak = rootle_weak_new(yielded);
  yielded = 0;
  rootle_collect();
  CHECK(rootle_weak_get(weak));
  rootle_fiber_unregister(stack);
  munmap(guard, 2 * GUARD_BYTES);
  rootle_collect();
  CHECK(!rootle_weak_get(weak));
  printf(", kept %ld\n", sum(kept));
}
