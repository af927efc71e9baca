// Millions of noted references, with garbage between them, fit a small heap and cost minor collections nothing.
// FOREIGN: inputs/store.c
// OPT: O2
// ENV: ROOTLE_MAX_HEAP=320m
// STDOUT: done
#include "inputs/watch.h"

enum { WORDS = 2000000 };
static rootle_ref volatile garbage;

static void count_word(void *word, void *count) { ++*(long *)count; }

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  void *words = malloc(8L * WORDS);
  for (long index = 0; index < WORDS; index++) {
    for (int count = 0; count < 10; count++) garbage = rootle_alloc(24, 0);
    fill(words, index, index + 1);
  }
  garbage = 0;
  CHECK(is_filled(words, WORDS));
  uint64_t read = rootle_stat("noted_words_read");
  CHECK(read < (rootle_stat("full_collections") + 2) * WORDS);
  rootle_collect_minor();
  CHECK(rootle_stat("noted_words_read") == read && living() == WORDS);
  long visited = 0;
  rootle_visit_ambiguous_roots(NULL, count_word, &visited);
  CHECK(visited >= WORDS);
  free(words);
  puts("done");
}
