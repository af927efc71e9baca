// Roots, handles, pins and regions keep objects for as long as they should, and no longer.
// FLAGS: -pthread
// ENV: ROOTLE_VERIFY=1
// ENV: ROOTLE_STRESS=5 ROOTLE_VERIFY=1
// STDOUT: kept and let go
#include "../threads/inputs/team.h"
#include "../values/inputs/ages.h"

static rootle_ref global;

static void roots(void) {
  rootle_ref *slot = calloc(1, sizeof *slot), local = 0;
  // A slot may be added twice, and may be one that `rootle cc` has found already.
  rootle_ref *slots[] = {slot, slot, &global, &local};
  for (int i = 0; i < 4; i++) rootle_add_root(slots[i]);
  for (long n = 1; n <= 2; n++) {
    *slot = count_to(n), global = count_to(n + 1), local = count_to(n + 2);
    churn();
    CHECK(sum(*slot) + sum(global) + sum(local) == (n == 1 ? 10 : 19));
  }
  rootle_ref weak = rootle_weak_new(*slot);
  for (int i = 3; i >= 0; i--) {
    CHECK(rootle_weak_get(weak) == *slot);
    rootle_remove_root(slots[i]);
    rootle_collect();
  }
  CHECK(!rootle_weak_get(weak));
  free(slot);
}

static void handles(void) {
  enum { COUNT = 1200 };
  static rootle_handle all[COUNT];
  for (long i = 0; i < COUNT; i++) all[i] = rootle_handle_new(cons(i, 0));
  rootle_ref weak = rootle_weak_new(rootle_handle_get(all[0]));
  churn();
  for (long i = 0; i < COUNT; i += 2) {
    rootle_handle_free(all[i]);
    all[i] = rootle_handle_new(cons(i, 0));
  }
  churn();
  CHECK(!rootle_weak_get(weak));
  for (long i = 0; i < COUNT; i++) {
    CHECK(sum(rootle_handle_get(all[i])) == i);
    rootle_handle_free(all[i]);
  }
  CHECK(!rootle_handle_get(rootle_handle_new(0)));
  rootle_handle_free(NULL);
}

static void pins(void) {
  global = count_to(4);
  struct Cell *plain = rootle_pin(global);
  CHECK(rootle_pin(global) == plain);
  rootle_ref weak = rootle_weak_new(global);
  global = 0;
  for (int pins = 2; pins > 0; pins--) {
    churn();
    CHECK(bits_of(rootle_weak_get(weak)) == (uintptr_t)plain && sum(plain->next) == 9);
    rootle_unpin(rootle_weak_get(weak));
  }
  rootle_collect();
  CHECK(!rootle_weak_get(weak) && !rootle_pin(0));
  rootle_unpin(0);
}

static void regions(void) {
  pthread_t collector = start_collector();
  await_collections(2);
  rootle_no_collection_begin();
  rootle_no_collection_begin();
  uint64_t collections = rootle_stat("collections");
  List *hidden = malloc(sizeof *hidden);
  *hidden = count_to(10);
  rootle_no_collection_end();
  for (int i = 0; i < 20; i++) rootle_alloc(1 << 20, 0), usleep(100);
  rootle_collect();
  CHECK(rootle_stat("collections") == collections && sum(*hidden) == 55);
  rootle_no_collection_end();
  await_collections(2);
  stop_collector(collector);
}

int main(void) {
  rootle_init(NULL);
  roots();
  handles();
  pins();
  regions();
  puts("kept and let go");
}
