// Weak references, ephemerons, finalizers and hashes, in minor and full collections.
// ENV: ROOTLE_VERIFY=1
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1 ROOTLE_WORKERS=2
// STDOUT: as documented
#include "inputs/ages.h"

typedef rootle_ref ROOTLE_GC *Refs;

// Stress promotes objects at once, and then only a full collection finds them dead.
static void collect_young(void) { getenv("ROOTLE_STRESS") ? rootle_collect() : rootle_collect_minor(); }

static List strong;

static void weak_references(void) {
  strong = count_to(3);
  rootle_ref live = rootle_weak_new(strong), dead = rootle_weak_new(count_to(3));
  rootle_ref large = rootle_weak_new(rootle_alloc(100000, 0)), null = rootle_weak_new(0);
  collect_young();
  CHECK(rootle_weak_get(live) == strong && !rootle_weak_get(dead) && !rootle_weak_get(large));
  churn();
  CHECK(sum(rootle_weak_get(live)) == 6 && !rootle_weak_get(null));
  strong = 0;
  rootle_collect();
  CHECK(!rootle_weak_get(live));
}

static void ephemerons(void) {
  enum { LINKS = 100 };
  // Each value is the next key, and the links are listed last first.
  Refs chain = rootle_alloc_array(0, 0, LINKS);
  List key = strong = cons(0, 0);
  for (long i = 0; i < LINKS; i++) {
    List next = cons(i + 1, 0);
    chain[LINKS - 1 - i] = rootle_ephemeron_new(key, next);
    key = next;
  }
  key = cons(7, 0);
  rootle_ref keeps_own_key = rootle_ephemeron_new(key, cons(0, key));
  churn();
  CHECK(!rootle_ephemeron_key(keeps_own_key) && !rootle_ephemeron_value(keeps_own_key));
  for (long i = 0; i < LINKS; i++)
    CHECK(sum(rootle_ephemeron_key(chain[i])) == LINKS - 1 - i && sum(rootle_ephemeron_value(chain[i])) == LINKS - i);

  rootle_ref young_value = rootle_ephemeron_new(strong, count_to(4));
  rootle_collect_minor();
  CHECK(sum(rootle_ephemeron_value(young_value)) == 10);
  strong = 0;
  rootle_collect();
  for (long i = 0; i < LINKS; i++) CHECK(!rootle_ephemeron_value(chain[i]));
  CHECK(!rootle_ephemeron_value(young_value));
}

static long order;
static rootle_ref watcher;

static void note(rootle_ref object) {
  List cell = object;
  churn();
  CHECK(cell->next->next == cell);
  order = 10 * order + cell->value;
}

static void resurrect(rootle_ref object) {
  CHECK(!rootle_weak_get(watcher));
  strong = cons(1, object);
}

static void once_more(rootle_ref object) {
  if (--((List)object)->value > 0) rootle_finalize(object, once_more);
}

static void run_the_rest(rootle_ref object) { order += rootle_run_finalizers(); }

NOINLINE static void drop_a_cycle(void) {
  List first = cons(1, 0), second = cons(2, first);
  first->next = second;
  rootle_finalize(second, note);
  rootle_finalize(first, resurrect);
  rootle_finalize(first, note);
  strong = first;
}

static void finalizers(void) {
  drop_a_cycle();
  strong = 0;
  collect_young();
  CHECK(order == 0 && rootle_stat("finalizers_queued") == 2);
  churn();
  CHECK(rootle_run_finalizers() == 2 && order == 21);

  strong = count_to(4);
  watcher = rootle_weak_new(strong);
  rootle_finalize(strong, resurrect);
  churn();
  CHECK(rootle_run_finalizers() == 0);
  strong = 0;
  rootle_collect();
  CHECK(rootle_run_finalizers() == 1);
  churn();
  CHECK(sum(strong) == 11);
  rootle_finalize(strong, note);
  rootle_finalize(strong, NULL);
  strong = 0;
  rootle_collect();
  CHECK(rootle_run_finalizers() == 0);

  rootle_finalize(cons(3, 0), once_more);
  int runs = 0;
  while (rootle_collect(), rootle_run_finalizers()) runs++;
  CHECK(runs == 3);

  order = 0;
  for (int i = 0; i < 3; i++) rootle_finalize(cons(0, 0), run_the_rest);
  rootle_collect();
  CHECK(rootle_run_finalizers() == 1 && order == 2);
}

static int ascending(const void *a, const void *b) {
  return (*(uint64_t *)a > *(uint64_t *)b) - (*(uint64_t *)a < *(uint64_t *)b);
}

static void hashes(void) {
  enum { COUNT = 256 };
  static uint64_t first[COUNT];
  Refs objects = rootle_alloc_array(0, 0, COUNT);
  for (int i = 0; i < COUNT; i++) {
    // The nursery hands out the same addresses again, which must seldom give the same hashes.
    if (i % 16 == 0) rootle_collect_minor();
    objects[i] = i % 4 ? cons(i, 0) : rootle_alloc_array(0, 0, 1000 + i / 4);
    first[i] = rootle_hash(objects[i]);
  }
  churn();
  for (int i = 0; i < COUNT; i++) CHECK(rootle_hash(objects[i]) == first[i] && (i % 4 == 0 || sum(objects[i]) == i));
  qsort(first, COUNT, sizeof *first, ascending);
  int repeats = 0;
  for (int i = 1; i < COUNT; i++) repeats += first[i] == first[i - 1];
  CHECK(repeats < COUNT / 8 && rootle_hash(0) == rootle_hash(0));
}

int main(void) {
  rootle_init(NULL);
  weak_references();
  ephemerons();
  finalizers();
  hashes();
  puts("as documented");
}
