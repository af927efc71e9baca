// Collections go on while a thread spins in foreign code or waits in a raw system call, even with all
// its signals blocked. What it holds is kept, and its calls end as they would have.
// FOREIGN: inputs/uncooperative.c
// MANAGED: inputs/leaf-calls.ll
// OPT: O2
// VARIANT: dynamic
// VARIANT: static -static
// FLAGS: -pthread
// ENV: ROOTLE_VERIFY=1
// ENV: ROOTLE_STRESS=50 ROOTLE_VERIFY=1
// TIMEOUT: 60
// STDOUT: every thread stopped
// STDOUT: a store was found before its barrier
// STDOUT: system calls were not broken off
// STDOUT: a leaf call may wait
#include "inputs/raw-calls.h"
#include "inputs/team.h"
#include <errno.h>
#include <linux/futex.h>
#include <signal.h>

typedef long Straggle(List list, int *go);
Straggle spin, spin_with_a_vector, spin_with_a_distance, copy_for_ever, ask_for_ever, wait_on_a_raw_futex, spin_in_assembly;
long store_and_spin(rootle_ref old, int *go), sleep_raw(long milliseconds), read_raw(int file, char *to);
long call_as_leaf(void (*function)(long), long argument);

static int go[2], ends[2];
static rootle_ref old_cell;

static void churn(void) {
  for (int round = 0; round < 4; round++) {
    CHECK(sum(count_to(100)) == 5050);
    rootle_collect_minor();
  }
  collect_both_ways();
}

// Collects while `body` runs on another thread, which sets `go[1]` when it is ready.
static long collect_during(void *(*body)(void *), void *argument) {
  STORE(go[0], 0), STORE(go[1], 0);
  pthread_t thread = start(body, argument);
  while (!LOAD(go[1])) usleep(100);
  churn();
  STORE(go[0], 1);
  raw_call(SYS_futex, (long)go, FUTEX_WAKE_PRIVATE, 1, 0);
  CHECK(write(ends[1], "x", 1) == 1);
  long result = (long)join(thread);
  char rest[8];
  CHECK(write(ends[1], "x", 1) == 1 && read(ends[0], rest, sizeof rest) > 0);
  return result;
}

static void *straggle(void *way) {
  sigset_t all;
  sigfillset(&all);
  CHECK(rootle_thread_attach() == 0 && pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);
  List outer = count_to(4), inner = count_to(10);
  STORE(go[1], 1);
  errno = EDOM;
  long total = ((Straggle *)way)(inner, go);
  CHECK(errno == EDOM);
  return (void *)(total + sum(outer));
}

static void *store(void *unused) {
  CHECK(rootle_thread_attach() == 0);
  return (void *)store_and_spin(old_cell, go);
}

static void *wait_raw(void *is_sleep) {
  CHECK(rootle_thread_attach() == 0);
  char ROOTLE_GC *buffer = rootle_alloc(8, 0);
  STORE(go[1], 1);
  if (is_sleep) return (void *)sleep_raw(300);
  return (void *)(read_raw(ends[0], (char *)buffer) + buffer[0]);
}

static void wait_wrapped(long unused) {
  char byte;
  STORE(go[1], 1);
  CHECK(read(ends[0], &byte, 1) == 1);
}

static void wait_in_leaf(long unused) {
  STORE(go[1], 1);
  wait_on_a_raw_futex(0, go);
}

static void *call_leaf(void *function) {
  CHECK(rootle_thread_attach() == 0);
  return (void *)call_as_leaf(function, 42);
}

int main(void) {
  rootle_init(NULL);
  CHECK(pipe(ends) == 0);
  Straggle *ways[] = {spin, spin_with_a_vector, spin_with_a_distance, copy_for_ever, ask_for_ever, wait_on_a_raw_futex, spin_in_assembly};
  for (int i = 0; i < 7; i++) CHECK(collect_during(straggle, ways[i]) == 65);
  puts("every thread stopped");

  old_cell = rootle_alloc(8, 1);
  rootle_collect();
  rootle_no_collection_begin();
  STORE(go[0], 0), STORE(go[1], 0);
  pthread_t thread = start(store, NULL);
  while (!LOAD(go[1])) usleep(100);
  rootle_no_collection_end();
  churn();
  STORE(go[0], 1);
  CHECK((long)join(thread) == 55);
  puts("a store was found before its barrier");

  CHECK(collect_during(wait_raw, NULL) == 1 + 'x');
  // qemu does not show which call its guest is in.
  if (!IS_EMULATED) {
    STORE(go[1], 0);
    thread = start(wait_raw, "sleep");
    while (!LOAD(go[1])) usleep(100);
    usleep(50000);
    for (int round = 0; round < 5; round++) churn();
    CHECK(join(thread) == NULL);
  }
  puts("system calls were not broken off");

  CHECK(collect_during(call_leaf, wait_wrapped) == 42 && collect_during(call_leaf, wait_in_leaf) == 42);
  puts("a leaf call may wait");
}
