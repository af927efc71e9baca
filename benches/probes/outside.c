/* What references in memory from malloc cost: to note, to free, and to collect. */
#define _GNU_SOURCE
#include <dlfcn.h>

#include "probe.h"

enum { BATCH = 1000, RANGE_WORDS = 1 << 15 };

static long batches;

/* The fastest batch, for each of `items`: an interruption only ever adds time. */
#define MEASURE(name, items, batch)                                                                          \
  do {                                                                                                       \
    uint64_t best = UINT64_MAX;                                                                              \
    for (long round = 0; round < batches; round++) {                                                         \
      uint64_t start = now_ns();                                                                             \
      batch;                                                                                                 \
      uint64_t elapsed = now_ns() - start;                                                                   \
      best = elapsed < best ? elapsed : best;                                                                \
    }                                                                                                        \
    report(name, (double)best / (items));                                                                    \
  } while (0)

static void allocate_and_free(void (*volatile release)(void *)) {
  for (int i = 0; i < BATCH; i++)
    release(malloc(32));
}

static void note_words(uint64_t *words) {
  for (int i = 0; i < BATCH; i++)
    rootle_remember_range(&words[i], sizeof *words);
}

static double collection_ns_per_word(long count) {
  rootle_ref *volatile words = malloc((size_t)count * sizeof *words);
  for (long i = 0; i < count; i++)
    words[i] = rootle_alloc(8, 0);
  double milliseconds = full_collection_ms();
  require(rootle_stat("live_bytes") >= 16 * (uint64_t)count, "the objects have died");
  free(words);
  return 1e6 * milliseconds / (double)count;
}

int main(int argc, char **argv) {
  workload_start(argc, argv, "BATCHES", 1, &batches);
  void (*plain_free)(void *) = dlsym(RTLD_NEXT, "free");
  require(plain_free != free, "free is not wrapped");
  MEASURE("plain_free", BATCH, allocate_and_free(plain_free));
  MEASURE("free_without_notes", BATCH, allocate_and_free(free));

  size_t bytes = RANGE_WORDS * sizeof(uint64_t);
  uint64_t *words = malloc(bytes), *volatile copy = malloc(bytes);
  for (uint64_t i = 0, state = 1; i < RANGE_WORDS; i++)
    words[i] = state = state * 6364136223846793005U + 1;
  MEASURE("copy_data", RANGE_WORDS, memcpy(copy, words, bytes));
  MEASURE("note_data", RANGE_WORDS, rootle_remember_range(words, bytes));

  uint64_t address = (uintptr_t)rootle_pin(rootle_alloc(8, 0));
  for (int i = 0; i < RANGE_WORDS; i++)
    words[i] = address;
  MEASURE("note_references", RANGE_WORDS, rootle_remember_range(words, bytes));
  MEASURE("note_word", BATCH, note_words(words));
  MEASURE("free_with_notes", BATCH, allocate_and_free(free));
  free(words);

  report("collect_few", collection_ns_per_word(1000 * batches));
  report("collect_many", collection_ns_per_word(10000 * batches));
  return 0;
}
