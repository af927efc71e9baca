// A library loads whatever the size of its thread-local data, and its thread-local references are roots.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// FLAGS: -pthread
// LIBRARY: inputs/roomy.cpp
// STDOUT: 6 10
#include "check.h"
#include <dlfcn.h>
#include <pthread.h>

static long (*keep_list)(long);

static void *on_a_thread(void *unused) {
  rootle_thread_attach();
  return (void *)keep_list(4);
}

int main(void) {
  rootle_init(NULL);
  void *library = dlopen("./libroomy.so", RTLD_NOW), *other;
  CHECK(library && (keep_list = dlsym(library, "keep_list")));
  pthread_t thread;
  pthread_create(&thread, NULL, on_a_thread, NULL);
  long own = keep_list(3);
  pthread_join(thread, &other);
  CHECK(dlclose(library) == 0);
  rootle_collect();
  printf("%ld %ld\n", own, (long)other);
}
