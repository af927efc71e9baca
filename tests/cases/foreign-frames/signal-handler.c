// A handler collects, on the thread's stack and then on an alternate one, above frames that hold roots.
// VARIANT: spilled
// VARIANT: registers -mllvm -max-registers-for-gc-values=4 -mllvm -fixup-allow-gcptr-in-csr
// OPT: O2
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: same stack: 15 55
// STDOUT: alternate stack: 15 55
#include "check.h"
#include <signal.h>

enum { STACK_BYTES = 1 << 20 };
static char *alternate;
static volatile long handler_sum;
static volatile int was_on_alternate;

static void handle(int signal) {
  List list = count_to(5);
  rootle_collect();
  handler_sum = sum(list);
  volatile char here;
  was_on_alternate = (uintptr_t)&here - (uintptr_t)alternate < STACK_BYTES;
}

NOINLINE static void interrupt(int flags) {
  List kept = count_to(10);
  struct sigaction action = {.sa_handler = handle, .sa_flags = flags};
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
  raise(SIGUSR1);
  printf("%s stack: %ld %ld\n", was_on_alternate ? "alternate" : "same", handler_sum, sum(kept));
}

int main(void) {
  rootle_init(NULL);
  alternate = malloc(STACK_BYTES);
  CHECK(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = STACK_BYTES}, NULL) == 0);
  List kept = count_to(3);
  interrupt(0);
  interrupt(SA_ONSTACK);
  CHECK(sum(kept) == 6);
}
