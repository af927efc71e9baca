// A timer's handler leaves a loop that allocates, stores, collects and blocks, in each way that C has.
// It may use the heap first.
// OPT: O2
// VARIANT: dynamic
// VARIANT: static -static
// FLAGS: -pthread
// ENV: ROOTLE_VERIFY=1
// TIMEOUT: 60
// STDOUT: siglongjmp
// STDOUT: setcontext
// STDOUT: allocating, then siglongjmp
// STDOUT: allocating, then returning
// STDOUT: siglongjmp out of a fiber
#include "inputs/table.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

enum Way { JUMP, SET_CONTEXT, ALLOCATE_AND_JUMP, ALLOCATE_AND_RETURN, FROM_FIBER, WAYS };
static const char *const NAMES[] = {"siglongjmp", "setcontext", "allocating, then siglongjmp", "allocating, then returning", "siglongjmp out of a fiber"};

static List ROOTLE_GC *table;
static List from_handler;
static volatile int way, is_over, rounds;
static sigjmp_buf top;
static ucontext_t top_context, caller, fiber;
static char fiber_stack[1 << 17];

static void interrupt(int signal) {
  if (way == ALLOCATE_AND_JUMP || way == ALLOCATE_AND_RETURN) from_handler = count_to(10);
  is_over = 1;
  if (way == SET_CONTEXT) setcontext(&top_context);
  if (way != ALLOCATE_AND_RETURN) siglongjmp(top, 1);
}

NOINLINE static void loop(void) {
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20 + rand() % 200}}, NULL);
  for (unsigned step = 0; !is_over; step++) {
    put(table, step * 67 % TABLE_SLOTS);
    if (step % 4096 == 4095) sched_yield(), rootle_collect_minor();
  }
}

NOINLINE static void run_round(void) {
  is_over = 0;
  if (way == SET_CONTEXT) {
    getcontext(&top_context);
    if (!is_over) loop();
  } else if (sigsetjmp(top, 1) == 0) {
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = fiber_stack, .ss_size = sizeof fiber_stack};
    makecontext(&fiber, loop, 0);
    way == FROM_FIBER ? (void)swapcontext(&caller, &fiber) : loop();
  }
}

static void *idle(void *unused) { return unused; }

int main(void) {
  rootle_init(NULL);
  // With a second thread, blocking calls are wrapped.
  join(start(idle, NULL));
  table = rootle_alloc_array(0, 0, TABLE_SLOTS);
  rootle_fiber_register(fiber_stack, sizeof fiber_stack);
  signal(SIGALRM, interrupt);
  for (way = 0; way < WAYS; way++) {
    for (rounds = 0; rounds < (IS_EMULATED ? 20 : 150); rounds++) {
      run_round();
      List mine = count_to(10);
      uint64_t before = rootle_stat("collections");
      rootle_collect_minor();
      CHECK(rootle_stat("collections") > before && sum(mine) == 55 && (!from_handler || sum(from_handler) == 55));
      check_table(table);
    }
    puts(NAMES[way]);
  }
}
