// A minor collection walks only what has run, and still finds what was written into the rest.
// FOREIGN: inputs/mailbox.c
// FLAGS: -pthread --no-escape-analysis
// ENV: ROOTLE_WORKERS=2
// ENV: ROOTLE_VERIFY=1
// STDOUT: done
#include "check.h"
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <ucontext.h>

enum { DEPTH = 5000, FIBERS = 300, THREADS = 20, STACK_BYTES = 32 << 10, FEW_FRAMES = 100 };

// Foreign: stores with no barrier and no note; and waits with a slot in its own frame.
void post(List *slot, List list);
List await_in_foreign_frame(List **slot, void (*wait)(void *), void *argument);

static long frames_in_minor(void) {
  long before = (long)rootle_stat("frames_walked");
  CHECK(sum(count_to(100)) == 5050);
  rootle_collect_minor();
  return (long)rootle_stat("frames_walked") - before;
}

static List *deep_slot;
static jmp_buf half_way;

static void at_the_top(void) {
  CHECK(frames_in_minor() > DEPTH / 2 && frames_in_minor() < FEW_FRAMES);
  post(deep_slot, count_to(4));
  CHECK(frames_in_minor() > DEPTH / 2 && frames_in_minor() < FEW_FRAMES);
  CHECK(sum(*deep_slot) == 10);
}

// Each frame calls twice from one place, so the second time the stack differs only in its objects.
NOINLINE static long descend(long depth, long value) {
  long total = 0;
  for (volatile int round = 0; round < (depth == DEPTH * 3 / 4 ? 2 : 1); round++) {
    List held = cons(value + round, 0);
    if (depth == 0) at_the_top();
    else total += descend(depth - 1, value + round);
    CHECK(held->value == value + round);
  }
  return total + 1;
}

NOINLINE static long jump_from(long depth) {
  List held = cons(depth, 0);
  if (depth > 0) return jump_from(depth - 1) + held->value;
  CHECK(frames_in_minor() > DEPTH / 2);
  longjmp(half_way, 1);
}

static void deep_stack(void) {
  List slot = 0;
  deep_slot = &slot;
  CHECK(descend(DEPTH, 7) == DEPTH + DEPTH * 3 / 4 + 1);
  for (volatile int jumps = 0; jumps < 2; jumps++)
    if (!setjmp(half_way)) jump_from(DEPTH);
}

static ucontext_t scheduler;
static struct Fiber {
  ucontext_t context;
  List *slot;
  long total;
} fibers[FIBERS];

static void yield(void *fiber) { CHECK(swapcontext(&((struct Fiber *)fiber)->context, &scheduler) == 0); }

NOINLINE static List await_in_managed_frame(struct Fiber *self) {
  List slot = 0;
  self->slot = &slot;
  yield(self);
  self->slot = NULL;
  return slot;
}

static void run(int index) {
  struct Fiber *self = &fibers[index];
  List held = count_to(3);
  yield(self);
  List got = index % 2 ? await_in_managed_frame(self) : await_in_foreign_frame(&self->slot, yield, self);
  self->total = sum(held) + sum(got);
  yield(self);
}

static void resume_all(void) {
  for (int i = 0; i < FIBERS; i++) CHECK(swapcontext(&scheduler, &fibers[i].context) == 0);
}

static void sleeping_fibers(void) {
  for (int i = 0; i < FIBERS; i++) {
    ucontext_t *context = &fibers[i].context;
    CHECK(getcontext(context) == 0);
    context->uc_stack = (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
    rootle_fiber_register(context->uc_stack.ss_sp, STACK_BYTES);
    makecontext(context, (void (*)(void))run, 1, i);
  }
  for (int round = 0; round < 2; round++) {
    resume_all();
    CHECK(frames_in_minor() > FIBERS && frames_in_minor() < FEW_FRAMES);
  }
  for (int i = 0; i < FIBERS; i++) post(fibers[i].slot, cons(i, 0));
  CHECK(frames_in_minor() > FIBERS && frames_in_minor() < FEW_FRAMES);
  CHECK(sum(count_to(5000)) == 12502500);
  resume_all();
  for (int i = 0; i < FIBERS; i++) CHECK(fibers[i].total == 6 + i);
}

static sem_t ready, woken;
static List *thread_slots[THREADS];

NOINLINE static long sleep_below(long depth) {
  List held = cons(depth, 0);
  if (depth > 0) return sleep_below(depth - 1) + held->value;
  CHECK(sem_post(&ready) == 0 && sem_wait(&woken) == 0);
  return held->value;
}

static void *sleeper(void *index) {
  CHECK(rootle_thread_attach() == 0);
  List slot = 0;
  thread_slots[(long)index] = &slot;
  CHECK(sleep_below(10) == 55 && slot->value == (long)index);
  return NULL;
}

static void sleeping_threads(void) {
  pthread_t threads[THREADS];
  CHECK(sem_init(&ready, 0, 0) == 0 && sem_init(&woken, 0, 0) == 0);
  for (long i = 0; i < THREADS; i++)
    CHECK(pthread_create(&threads[i], NULL, sleeper, (void *)i) == 0 && sem_wait(&ready) == 0);
  // The last may take a moment to block.
  for (long tries = 0; frames_in_minor() >= FEW_FRAMES; tries++) CHECK(tries < 1000);
  for (long i = 0; i < THREADS; i++) post(thread_slots[i], cons(i, 0));
  CHECK(frames_in_minor() > 10L * THREADS && sum(count_to(5000)) == 12502500);
  for (long i = 0; i < THREADS; i++) CHECK(sem_post(&woken) == 0);
  for (long i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
}

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  deep_stack();
  sleeping_fibers();
  sleeping_threads();
  puts("done");
}
