// Foreign code calls back into managed code: from rootle_blocking, from a thread of its own, and
// from pthread_once.
// FOREIGN: inputs/library.c
// VARIANT: spilled
// VARIANT: registers -mllvm -max-registers-for-gc-values=4 -mllvm -fixup-allow-gcptr-in-csr
// OPT: O2
// FLAGS: -pthread
// ENV: ROOTLE_VERIFY=1
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// TIMEOUT: 30
// STDOUT: 30 15 21 1, kept 55
#include "inputs/team.h"

void *compute_and_call_back(void *n), *library_thread(void *n);
int initialise_once(void);

long managed_triangle(long n) {
  List list = count_to(n);
  await_collections(2);
  return sum(list);
}

static void *managed_body(void *n) { return (void *)managed_triangle((long)n); }

int main(void) {
  rootle_init(NULL);
  List kept = count_to(10);
  pthread_t collector = start_collector();
  long blocked = (long)rootle_blocking(compute_and_call_back, (void *)4);
  long unattached = (long)join(start(library_thread, (void *)5));
  long managed = (long)rootle_blocking(managed_body, (void *)6);
  int once = initialise_once();
  stop_collector(collector);
  printf("%ld %ld %ld %d, kept %ld\n", blocked, unattached, managed, once, sum(kept));
}
