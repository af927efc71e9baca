// A thread that waits for the dynamic loader's lock does not stall a collection by the lock's holder.
// OPT: O2
// LIBRARY: inputs/quiet-constructor.c
// FLAGS: -pthread
// ENV: ROOTLE_VERIFY=1
// TIMEOUT: 30
// STDOUT: done
#include "check.h"
#include <dlfcn.h>
#include <pthread.h>

enum { THREADS = 3, LOADS = 100 };

static void *load_and_unload(void *unused) {
  CHECK(rootle_thread_attach() == 0);
  for (int load = 0; load < LOADS; load++) {
    List list = count_to(3);
    void *library = dlopen("./libquiet-constructor.so", RTLD_NOW);
    CHECK(library && !dlsym(library, "absent") && dlclose(library) == 0);
    CHECK(sum(list) == 6);
  }
  rootle_thread_detach();
  return NULL;
}

int main(void) {
  rootle_init(NULL);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, load_and_unload, NULL) == 0);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  puts("done");
}
