// Signals that arrive during collections keep their order and their flags. A handler that a library's
// constructor installs can chain to the one before it.
// LIBRARY: inputs/chaining.c
// OPT: O2
// FLAGS: -pthread
// TIMEOUT: 60
// STDOUT: real-time signals kept their order
// STDOUT: a one-shot handler ran once
// STDOUT: handlers were chained
#define _GNU_SOURCE
#include "inputs/team.h"
#include <dlfcn.h>
#include <signal.h>

enum { SIGNALS = 600 };
static pthread_t target;
static int received[2], shots;

static void receive(int signal, siginfo_t *info, void *context) {
  CHECK(info->si_errno == 0 && info->si_value.sival_int == INCREMENT(received[signal - SIGRTMIN]));
}

static void *send_all(void *unused) {
  for (int number = 1; number <= SIGNALS; number++) {
    for (int kind = 0; kind < 2; kind++) CHECK(pthread_sigqueue(target, SIGRTMIN + kind, (union sigval){number}) == 0);
    if (number % 5 == 0) usleep(100);
  }
  return unused;
}

static void count(int signal) { INCREMENT(shots); }

static void raise_in_the_runtime(const rootle_collection *collection, void *wanted) {
  if (*(int *)wanted) raise(SIGUSR1);
  CHECK(!*(int *)wanted || LOAD(shots) == 0);
}

int main(void) {
  static int is_shot_wanted;
  rootle_init(&(rootle_config){.before_collection = raise_in_the_runtime, .hook_data = &is_shot_wanted});
  target = pthread_self();
  for (int kind = 0; kind < 2; kind++)
    CHECK(sigaction(SIGRTMIN + kind, &(struct sigaction){.sa_sigaction = receive, .sa_flags = SA_SIGINFO}, NULL) == 0);
  pthread_t sender = start(send_all, NULL);
  while (LOAD(received[0]) < SIGNALS || LOAD(received[1]) < SIGNALS) {
    List list = count_to(10);
    rootle_collect();
    CHECK(sum(list) == 55);
  }
  join(sender);
  puts("real-time signals kept their order");

  CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count, .sa_flags = SA_RESETHAND}, NULL) == 0);
  is_shot_wanted = 1;
  rootle_collect_minor();
  is_shot_wanted = 0;
  CHECK(LOAD(shots) == 1 && signal(SIGUSR1, SIG_IGN) == SIG_DFL);
  puts("a one-shot handler ran once");

  signal(SIGUSR2, count);
  int *chained = dlsym(dlopen("./libchaining.so", RTLD_NOW), "chained");
  CHECK(raise(SIGUSR2) == 0 && *chained == 1 && LOAD(shots) == 2);
  puts("handlers were chained");
}
