// A thread that cannot be stopped is named, with its backtrace, and the collection waits for it.
// FOREIGN: inputs/busy.c -g
// MANAGED: inputs/leaf-calls.ll
// OPT: O2
// FLAGS: -g -pthread
// STDERR: rootle: thread ... (laggard) has not stopped...leaf
// STDERR: spin_in_plain_c...busy.c:
// STDERR: lag...stall.c:23
// TIMEOUT: 30
// STDOUT: 55
#define _GNU_SOURCE
#include "inputs/team.h"

long call_as_leaf(void (*function)(long), long argument);
void spin_in_plain_c(long milliseconds);
extern int is_busy;

static void *lag(void *unused) {
  CHECK(rootle_thread_attach() == 0);
  pthread_setname_np(pthread_self(), "laggard");
  List kept = count_to(10);
  // The report comes after 50 ms.
  call_as_leaf(spin_in_plain_c, 1000);
  return (void *)sum(kept);
}

int main(void) {
  rootle_init(&(rootle_config){.stall_report_ms = 50});
  pthread_t thread = start(lag, NULL);
  while (!LOAD(is_busy)) usleep(100);
  rootle_collect();
  printf("%ld\n", (long)join(thread));
}
