// A thread with the smallest stack that glibc allows can collect.
// FLAGS: -pthread
// ENV: ROOTLE_WORKERS=2
// ENV: ROOTLE_STRESS=1000 ROOTLE_VERIFY=1
// STDOUT: 5050
#include "inputs/team.h"

static void *work(void *unused) {
  CHECK(rootle_thread_attach() == 0);
  List kept = count_to(100);
  for (int round = 0; round < 100; round++) CHECK(sum(count_to(1000)) == 500500);
  rootle_collect();
  return (void *)sum(kept);
}

int main(void) {
  rootle_init(NULL);
  pthread_attr_t small;
  pthread_t thread;
  CHECK(pthread_attr_init(&small) == 0);
  CHECK(pthread_attr_setstacksize(&small, sysconf(_SC_THREAD_STACK_MIN)) == 0);
  CHECK(pthread_create(&thread, &small, work, NULL) == 0);
  printf("%ld\n", (long)join(thread));
}
