// Has other code store young objects in an old one, and counts the minor collections that follow.
#include "check.h"
#include <dlfcn.h>

__attribute__((weak)) void store_new(List holder, long value);

static long minor_collections_among_three(List holder, void (*store)(List, long)) {
  uint64_t before = rootle_stat("minor_collections");
  for (long value = 1; value <= 3; value++) {
    store(holder, value);
    rootle_collect_minor();
    CHECK(sum(count_to(100)) == 5050 && sum(holder) == value);
  }
  return rootle_stat("minor_collections") - before;
}

static void store_with_barrier(List holder, long value) { holder->next = cons(value, 0); }

int main(void) {
  rootle_init(NULL);
  List holder = cons(0, 0);
  rootle_collect();
  printf("%ld\n", minor_collections_among_three(holder, store_new ? store_new : store_with_barrier));
  if (store_new) return 0;

  void *library = dlopen("./libunmarked.so", RTLD_NOW);
  void (*store)(List, long) = dlsym(library, "store_new");
  printf("%ld\n", minor_collections_among_three(holder, store));
  // The library has gone by the time of the collection that must find this store.
  store(holder, 9);
  CHECK(dlclose(library) == 0);
  rootle_collect_minor();
  CHECK(sum(count_to(100)) == 5050 && sum(holder) == 9);
  printf("%ld\n", minor_collections_among_three(holder, store_with_barrier));
}
