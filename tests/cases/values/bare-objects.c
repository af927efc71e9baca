// Small objects take no header, and still move, hash and serve as keys.
// ENV: ROOTLE_WORKERS=2
// ENV: ROOTLE_STRESS=1000 ROOTLE_VERIFY=1
// STDOUT: done
#include "check.h"

enum { CELLS = 5000, KEYS = 200, HEADED_AT_FIRST = 16 * 8 };

static long live_bytes(void) {
  rootle_collect();
  return (long)rootle_stat("live_bytes");
}

#define CHECK_SIZE(WORDS, LINK)                                                 \
  do {                                                                          \
    long before = live_bytes();                                                 \
    rootle_ref ROOTLE_GC *last = 0;                                             \
    for (int i = 0; i < CELLS; i++) {                                           \
      rootle_ref ROOTLE_GC *object = rootle_alloc(8L * (WORDS), 1 << (LINK));   \
      object[LINK] = last;                                                      \
      last = object;                                                            \
    }                                                                           \
    long extra = live_bytes() - before - 8L * (WORDS) * CELLS, count = 0;       \
    for (; last; last = last[LINK]) count++;                                    \
    CHECK(count == CELLS && extra >= 0 && extra <= HEADED_AT_FIRST);            \
  } while (0)

static void hashes_stay(void) {
  static uint64_t hashes[CELLS];
  List list = count_to(CELLS);
  uintptr_t address = (uintptr_t)list;
  for (List cell = list; cell; cell = cell->next)
    if (cell->value % 3 == 1) hashes[cell->value - 1] = rootle_hash(cell);
  for (int round = 0; round < 2; round++) {
    rootle_collect();
    for (List cell = list; cell; cell = cell->next)
      CHECK(cell->value % 3 != 1 || hashes[cell->value - 1] == rootle_hash(cell));
  }
  CHECK((uintptr_t)list != address && sum(list) == CELLS * (CELLS + 1L) / 2);
}

// Each key is held only by the value of the next ephemeron, so each must wait for it.
static void keys_wake_their_ephemerons(void) {
  static rootle_ref ephemerons[KEYS];
  static List volatile first;
  CHECK(sum(count_to(100)) == 5050);
  first = cons(0, 0);
  for (int i = 0; i < KEYS; i++) {
    List key = cons(i + 1, 0);
    ephemerons[i] = rootle_ephemeron_new(key, first);
    first = key;
  }
  rootle_collect();
  for (int i = 0; i < KEYS; i++) CHECK(((List)rootle_ephemeron_value(ephemerons[i]))->value == i);
  first = 0;
  rootle_collect();
  for (int i = 0; i < KEYS; i++) CHECK(!rootle_ephemeron_value(ephemerons[i]));
}

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  CHECK_SIZE(2, 1);
  CHECK_SIZE(3, 0);
  CHECK_SIZE(4, 2);
  hashes_stay();
  keys_wake_their_ephemerons();
  puts("done");
}
