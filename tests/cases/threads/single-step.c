// Steps through an allocation, a barrier, a copy, a wrapped call and a PLT entry without CFI. At each
// instruction in turn, the handler jumps out, collects, or has another thread collect.
// ARCH: x86_64
// OPT: O2
// VARIANT: statepoints
// VARIANT: no-stack-maps --roots=ambiguous
// FLAGS: -pthread -fuse-ld=mold -Wl,-z,now
// ENV: ROOTLE_VERIFY=1
// TIMEOUT: 180
// STDOUT: jumped out at every instruction
// STDOUT: collected at every instruction
// STDOUT: was asked to stop at every instruction
#define _GNU_SOURCE
#include "inputs/table.h"
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>

enum Way { JUMP, COLLECT, BE_ASKED, WAYS };
enum { TRAP_FLAG = 1 << 8, LEAST_STEPS = 100 };
static const char *const NAMES[] = {"jumped out", "collected", "was asked to stop"};
extern int rootle_stop_requested;

static List ROOTLE_GC *table, ROOTLE_GC *copy;
static volatile int way, steps_left, is_stepping;
static volatile size_t copied_slots = 8;
static rootle_ref (*volatile allocate)(size_t, uint64_t) = rootle_alloc;
static sigjmp_buf top;
static sem_t wanted;
static int served;

static void *collect_on_request(void *unused) {
  CHECK(rootle_thread_attach() == 0);
  for (;;) {
    sem_wait(&wanted);
    rootle_collect_minor();
    INCREMENT(served);
  }
}

// Ends when the other thread has collected, or has had time to send its signal and been refused.
static void ask_for_collection(void) {
  int before = LOAD(served);
  sem_post(&wanted);
  while (!LOAD(rootle_stop_requested) && LOAD(served) == before) sched_yield();
  for (volatile int i = 0; i < 300000 && LOAD(served) == before; i++) {
  }
}

static void step(int signal, siginfo_t *info, void *context) {
  greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
  if (signal == SIGUSR1) {
    *flags |= TRAP_FLAG;
  } else if (!is_stepping || --steps_left == 0) {
    *flags &= ~TRAP_FLAG;
    if (!is_stepping) return;
    if (way == JUMP) siglongjmp(top, 1);
    way == COLLECT ? rootle_collect_minor() : ask_for_collection();
  }
}

NOINLINE static void work(unsigned slot) {
  // A collection has emptied the buffer, so the first allocation is slow, and the second inline.
  put(table, slot), put(table, slot ^ 1);
  List cell = allocate(sizeof *cell, 1);
  cell->value = slot;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  table[slot] = cell;
  memcpy(copy + slot / 8 * 8, table + slot / 8 * 8, copied_slots * sizeof *table);
  rootle_store((rootle_ref ROOTLE_GC *)&copy[slot], table[slot]);
  CHECK(write(1, "", 0) == 0 && getppid() > 0);
}

// Returns whether the work had that many instructions.
NOINLINE static int interrupt_at(int instruction) {
  steps_left = instruction;
  if (sigsetjmp(top, 1) == 0) {
    is_stepping = 1;
    raise(SIGUSR1);
    work(instruction * 67 % TABLE_SLOTS);
    is_stepping = 0;
  }
  return steps_left == 0;
}

int main(void) {
  rootle_init(NULL);
  table = rootle_alloc_array(0, 0, TABLE_SLOTS), copy = rootle_alloc_array(0, 0, TABLE_SLOTS);
  struct sigaction action = {.sa_sigaction = step, .sa_flags = SA_SIGINFO};
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGTRAP, &action, NULL) == 0);
  sem_init(&wanted, 0, 0);
  start(collect_on_request, NULL);
  for (way = 0; way < WAYS; way++) {
    int instruction = 1;
    for (int asked = LOAD(served); interrupt_at(instruction); instruction++) {
      List mine = count_to(10);
      if (way == BE_ASKED)
        for (asked++; LOAD(served) < asked;) sched_yield();
      rootle_collect_minor();
      CHECK(sum(mine) == 55);
      check_table(table), check_table(copy);
    }
    CHECK(instruction > LEAST_STEPS);
    printf("%s at every instruction\n", NAMES[way]);
  }
}
