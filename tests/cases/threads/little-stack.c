// A collection needs under 4 KiB of the caller's stack, and a handler may jump out of an overflow,
// wherever that falls. A handler on the smallest alternate stack may collect while a timer runs.
// FLAGS: -pthread
// ENV: ROOTLE_VERIFY=1
// TIMEOUT: 60
// STDOUT: collected with under 4 KiB
// STDOUT: recovered from overflows
// STDOUT: collected on the alternate stack
#define _GNU_SOURCE
#include "inputs/team.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

enum { GUARD_BYTES = 1 << 16, STACK_BYTES = 1 << 18 };
static char *low;
static sigjmp_buf top;
static List error;
static volatile int round_number;

static char *guarded_stack(size_t bytes) {
  char *memory = mmap(NULL, GUARD_BYTES + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(memory + GUARD_BYTES, bytes, PROT_READ | PROT_WRITE) == 0);
  return memory + GUARD_BYTES;
}

NOINLINE static long descend(void) {
  volatile char here[32] = {0};
  if ((char *)here - low >= 4000) return descend() + here[0];
  List list = count_to(100000);
  collect_both_ways();
  return list->value;
}

NOINLINE static long recurse(long bytes) {
  long ROOTLE_GC *box = rootle_alloc(bytes, 0);
  *box = bytes;
  if (round_number < 0) return 0;
  if (bytes % 3 == 0) sched_yield();
  return recurse(bytes) + *(volatile long ROOTLE_GC *)box;
}

static void overflow(int signal) {
  if (round_number % 2) error = count_to(3), rootle_collect();
  siglongjmp(top, 1);
}

static void tick(int signal) {}

static void collect_often(int signal) {
  List list = count_to(10);
  for (int i = 0; i < 100; i++) rootle_collect();
  CHECK(sum(list) == 55);
}

static void handle(int signal, void (*handler)(int)) {
  CHECK(sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK | SA_RESTART}, NULL) == 0);
}

static void *work(void *unused) {
  CHECK(rootle_thread_attach() == 0);
  List kept = count_to(10);
  // The loader binds a function at its first call, and takes more stack for that than a collection.
  collect_both_ways(), sched_yield();
  CHECK(descend() == 1);
  puts("collected with under 4 KiB");

  size_t bytes = sysconf(_SC_SIGSTKSZ);
  CHECK(sigaltstack(&(stack_t){.ss_sp = guarded_stack(bytes), .ss_size = bytes}, NULL) == 0);
  handle(SIGSEGV, overflow);
  for (round_number = 0; round_number < 24; round_number++) {
    if (sigsetjmp(top, 1) == 0) recurse(8 + round_number * 344);
    rootle_collect_minor();
    CHECK(sum(kept) == 55 && (!error || sum(error) == 6));
  }
  puts("recovered from overflows");

  sigset_t none;
  sigemptyset(&none);
  handle(SIGALRM, tick), handle(SIGUSR1, collect_often);
  pthread_sigmask(SIG_SETMASK, &none, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  raise(SIGUSR1);
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  CHECK(sum(kept) == 55);
  puts("collected on the alternate stack");
  return unused;
}

int main(void) {
  rootle_init(NULL);
  sigset_t timer;
  sigemptyset(&timer);
  sigaddset(&timer, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &timer, NULL);
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, low = guarded_stack(STACK_BYTES), STACK_BYTES);
  CHECK(pthread_create(&thread, &attributes, work, NULL) == 0);
  join(thread);
}
