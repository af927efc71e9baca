// Hides a reference as an integer, and uses it after a collection. The test names lines here.
#include "check.h"
#include <signal.h>
#include <string.h>
#include <unistd.h>

static void on_fault(int signal) { _exit(42); }

NOINLINE static List hide_and_collect(List list) {
  uintptr_t *volatile hidden = malloc(sizeof(uintptr_t));
  *hidden = (uintptr_t)list;
  rootle_collect();
  return (List)*hidden;
}

int main(int count, char **arguments) {
  const char *mode = arguments[1];
  rootle_init(NULL);
  if (strstr(mode, "handler")) {
    stack_t small = {.ss_sp = malloc(16384), .ss_size = 16384};
    sigaltstack(&small, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, NULL);
  }
  if (strstr(mode, "null")) return *(volatile int *)(long)(count - 2);
  if (strstr(mode, "sent")) raise(SIGSEGV);

  // A pinned neighbour keeps the block accessible.
  rootle_no_collection_begin();
  if (strstr(mode, "neighbour")) rootle_pin(cons(0, 0));
  List list = count_to(2);
  rootle_no_collection_end();
  List stale = hide_and_collect(list);
  List second = stale->next;
  return second->value;
}
