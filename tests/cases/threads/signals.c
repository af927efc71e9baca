// Signals reach the program as they would without Rootle, and a storm of them breaks nothing.
// OPT: O2
// VARIANT: dynamic
// VARIANT: static -static
// FLAGS: -pthread
// ENV: ROOTLE_WORKERS=3 ROOTLE_VERIFY=1
// TIMEOUT: 30
// STDOUT: workers took no signal
// STDOUT: handlers are as they were set
// STDOUT: jumped out of a sleep
// STDOUT: weathered the storm
#include "inputs/team.h"
#include <dirent.h>
#include <setjmp.h>
#include <signal.h>

static int handled, may_stop;
static sigjmp_buf escape;

static int count_threads(void) {
  int entries = 0;
  DIR *tasks = opendir("/proc/self/task");
  while (readdir(tasks)) entries++;
  closedir(tasks);
  return entries - 2;
}

// If a worker accepted the signal, its default action would end the process.
static void leave_a_signal_to_the_program(void) {
  int threads = count_threads(), taken;
  List big = count_to(200000);
  rootle_collect();
  CHECK(count_threads() == threads + 2 && big->value == 1);
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGTERM);
  CHECK(pthread_sigmask(SIG_BLOCK, &set, NULL) == 0 && kill(getpid(), SIGTERM) == 0);
  usleep(10000);
  CHECK(sigwait(&set, &taken) == 0 && taken == SIGTERM);
  puts("workers took no signal");
}

static void count(int signal) {
  INCREMENT(handled);
  CHECK(write(1, "", 0) == 0);
}

static void take_value(int signal, siginfo_t *info, void *context) { handled = info->si_value.sival_int; }

static void read_handlers_back(void) {
  struct sigaction old;
  CHECK(signal(SIGUSR1, count) == SIG_DFL && signal(SIGUSR1, count) == count);
  CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = take_value, .sa_flags = SA_SIGINFO}, &old) == 0);
  CHECK(old.sa_handler == count && !(old.sa_flags & SA_SIGINFO));
  CHECK(sigqueue(getpid(), SIGUSR1, (union sigval){42}) == 0 && LOAD(handled) == 42);
  CHECK(sigaction(SIGUSR1, &old, &old) == 0 && old.sa_sigaction == take_value);
  CHECK(raise(SIGUSR1) == 0 && LOAD(handled) == 43);
  puts("handlers are as they were set");
}

static void jump(int signal) { siglongjmp(escape, 1); }

static void *interrupt(void *thread) {
  await_collections(4);
  pthread_kill((pthread_t)thread, SIGUSR2);
  return NULL;
}

static void jump_out_of_a_sleep(void) {
  List kept = count_to(10);
  signal(SIGUSR2, jump);
  if (sigsetjmp(escape, 1) == 0) {
    pthread_detach(start(interrupt, (void *)pthread_self()));
    for (;;) sleep(1000);
  }
  await_collections(2);
  CHECK(sum(kept) == 55 && sum(count_to(4)) == 10);
  puts("jumped out of a sleep");
}

static void *work(void *unused) {
  CHECK(rootle_thread_attach() == 0);
  for (long round = 0; !LOAD(may_stop); round++) {
    CHECK(sum(count_to(100)) == 5050);
    if (round % 16 == 0) sched_yield();
  }
  return unused;
}

static void storm(void) {
  pthread_t threads[] = {start(work, NULL), start(work, NULL)};
  uint64_t goal = rootle_stat("collections") + 100;
  for (int i = 0; LOAD(handled) < 500 || rootle_stat("collections") < goal; i++) {
    pthread_kill(threads[i % 2], SIGUSR1);
    usleep(20);
  }
  STORE(may_stop, 1);
  join(threads[0]), join(threads[1]);
  puts("weathered the storm");
}

int main(void) {
  rootle_init(NULL);
  leave_a_signal_to_the_program();
  read_handlers_back();
  pthread_t collector = start_collector();
  jump_out_of_a_sleep();
  storm();
  stop_collector(collector);
}
