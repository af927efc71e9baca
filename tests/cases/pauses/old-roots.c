// Compaction in steps leaves right the roots that minor collections skip, and the slots that they do not scan.
// OPT: O2
// TIMEOUT: 30
// FLAGS: --no-escape-analysis
// ENV: ROOTLE_MAX_PAUSE=1ms ROOTLE_WORKERS=1 ROOTLE_STRESS=10 ROOTLE_VERIFY=1
// ENV: ROOTLE_MAX_PAUSE=1ms ROOTLE_WORKERS=2 ROOTLE_STRESS=10
// STDOUT: all right
#include "check.h"
#include <ucontext.h>

enum { DEPTH = 80, STEPS = 6, STACK_BYTES = 64 << 10 };

struct Holder {
  long ROOTLE_GC *interior;
  List *owned;
};

static List volatile recent[8];
static List *mailbox;
static List volatile ROOTLE_GC *volatile guess;
static ucontext_t scheduler, sleeper;

static void trace(void *part, size_t bytes, void (*visit)(void *, void *), void *tracer) {
  (void)bytes;
  struct Holder *holder = part;
  if (holder->owned) visit(holder->owned, tracer);
}

static void release(void *prefix) { free(((struct Holder *)prefix)->owned); }

static void compact(void) {
  uint64_t end = rootle_stat("compaction_steps") + STEPS;
  for (long i = 0; rootle_stat("compaction_steps") < end; i++) {
    // Only an ambiguous word of an old object holds this young list.
    *guess = count_to(2);
    recent[i % 8] = count_to(10);
    CHECK(sum(*guess) == 3);
  }
}

static void sleep_once(void) {
  List held = count_to(4), slot = 0;
  mailbox = &slot;
  CHECK(swapcontext(&sleeper, &scheduler) == 0);
  CHECK(sum(held) == 10 && sum(slot) == 15);
}

NOINLINE static long descend(long depth) {
  List held = count_to(3);
  if (depth == 0) compact();
  return (depth > 0 ? descend(depth - 1) : 0) + sum(held);
}

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  guess = rootle_alloc_ambiguous(sizeof(List));
  size_t first = 0;
  rootle_layout layout = rootle_layout_new(&(rootle_layout_spec){
      .prefix = {.bytes = sizeof(struct Holder), .interior_refs = &first, .interior_ref_count = 1, .trace = trace}});
  struct Holder ROOTLE_GC *holder = rootle_alloc_layout(rootle_layout_owning(layout, release), 0);
  holder->interior = &count_to(7)->next->value;
  holder->owned = calloc(1, sizeof(List));
  List owned = count_to(6), shelf = cons(0, count_to(5));
  *holder->owned = owned;
  rootle_ref ephemeron = rootle_ephemeron_new(shelf, count_to(8));

  CHECK(getcontext(&sleeper) == 0);
  sleeper.uc_stack = (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
  sleeper.uc_link = &scheduler;
  rootle_fiber_register(sleeper.uc_stack.ss_sp, STACK_BYTES);
  makecontext(&sleeper, sleep_once, 0);
  CHECK(swapcontext(&scheduler, &sleeper) == 0);

  CHECK(descend(DEPTH) == 6L * (DEPTH + 1));
  *mailbox = shelf->next;
  compact();
  CHECK(swapcontext(&scheduler, &sleeper) == 0);
  CHECK(*holder->interior == 2 && sum(*holder->owned) == 21 && sum(rootle_ephemeron_value(ephemeron)) == 36);
  CHECK(rootle_ephemeron_key(ephemeron) == shelf);
  puts("all right");
}
