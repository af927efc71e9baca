// Starting the workers needs the loader's lock, whose holder may collect meanwhile.
// OPT: O2
// LIBRARY: inputs/calls-back.c
// FLAGS: -pthread -rdynamic
// ENV: ROOTLE_WORKERS=2
// TIMEOUT: 30
// STDOUT: 55
#include "../threads/inputs/team.h"
#include <dlfcn.h>

static int is_loading;

static void *fill_the_heap(void *unused) {
  CHECK(rootle_thread_attach() == 0);
  while (!LOAD(is_loading)) usleep(100);
  CHECK(sum(count_to(200000)) == 20000100000);
  return unused;
}

void while_loading(void) {
  List list = count_to(10);
  STORE(is_loading, 1);
  usleep(200000);
  rootle_collect();
  printf("%ld\n", sum(list));
}

int main(void) {
  rootle_init(NULL);
  pthread_t thread = start(fill_the_heap, NULL);
  CHECK(dlopen("./libcalls-back.so", RTLD_NOW));
  join(thread);
}
