// Two libraries take turns at one address while other threads collect: no deadlock, and no stale plan or root.
// OPT: O2
// LIBRARY: inputs/narrow.c
// LIBRARY: inputs/wide.c
// FLAGS: -pthread -D_GNU_SOURCE
// ENV: ROOTLE_STRESS=3 ROOTLE_VERIFY=1
// ENV: ROOTLE_WORKERS=2
// STDOUT: 100 loads
#include "check.h"
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { LOADS = 100, COLLECTORS = 2 };
static atomic_bool done;

static void *collect(void *unused) {
  CHECK(rootle_thread_attach() == 0);
  while (!done) {
    List list = count_to(4);
    rootle_collect();
    CHECK(sum(list) == 10);
    sched_yield();
  }
  rootle_thread_detach();
  return NULL;
}

int main(void) {
  rootle_init(NULL);
  pthread_t threads[COLLECTORS];
  for (int i = 0; i < COLLECTORS; i++) CHECK(pthread_create(&threads[i], NULL, collect, NULL) == 0);

  const char *const names[] = {"./libnarrow.so", "./libwide.so"};
  void *previous_base = NULL;
  int reused = 0;
  for (int load = 0; load < LOADS; load++) {
    void *library = dlopen(names[load % 2], RTLD_LAZY);
    if (!library) return puts(dlerror());
    long (*plugin)(long) = (long (*)(long))dlsym(library, "plugin");
    CHECK(plugin(4) == 20);
    Dl_info place;
    CHECK(dladdr((void *)plugin, &place));
    reused += place.dli_fbase == previous_base;
    previous_base = place.dli_fbase;
    CHECK(dlclose(library) == 0);
    CHECK(!dlopen(names[load % 2], RTLD_LAZY | RTLD_NOLOAD));
  }

  done = 1;
  for (int i = 0; i < COLLECTORS; i++) pthread_join(threads[i], NULL);
  CHECK(reused || IS_EMULATED); // qemu gives each mapping a new address.
  printf("%d loads\n", LOADS);
}
