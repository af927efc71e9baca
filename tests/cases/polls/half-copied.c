// No collection finds a reference half copied, though another thread asks for them all the time.
// ENV: ROOTLE_VERIFY=1
// FLAGS: -pthread
// VARIANT: plain
// VARIANT: debug -g
// STDOUT: done
#include "check.h"
#include <pthread.h>

enum { COUNT = 2000 };

static _Atomic int is_done;

static void *collect(void *unused) {
  rootle_thread_attach();
  for (int i = 0; i < 200; i++) rootle_collect();
  is_done = 1;
  return NULL;
}

NOINLINE static void swap(char ROOTLE_GC *left, char ROOTLE_GC *right, size_t bytes) {
  while (bytes--) {
    char held = *left;
    *left++ = *right;
    *right++ = held;
  }
}

int main(int one, char **arguments) {
  rootle_init(NULL);
  List ROOTLE_GC *lists = rootle_alloc_array(0, 0, COUNT);
  for (int i = 0; i < COUNT; i++) lists[i] = cons(1, 0);
  pthread_t collector;
  pthread_create(&collector, NULL, collect, NULL);
  while (!is_done) swap((char ROOTLE_GC *)lists, (char ROOTLE_GC *)(lists + COUNT / 2), one * COUNT * 4);
  pthread_join(collector, NULL);
  for (int i = 0; i < COUNT; i++) CHECK(sum(lists[i]) == 1);
  puts("done");
}
