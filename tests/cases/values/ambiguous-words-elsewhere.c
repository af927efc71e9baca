// A file that knows nothing of ambiguous words can store an address in an old one.
// MANAGED: inputs/number-store.c
// VARIANT: unaware
// VARIANT: aware --ambiguous-words
// ENV: ROOTLE_VERIFY=1
// OPT: O2
// STDOUT: 10
#include "check.h"

void store_number(long ROOTLE_GC *to, long number);

static NOINLINE void fill(long ROOTLE_GC *word) { store_number(word, (long)count_to(4)); }

int main(void) {
  rootle_init(NULL);
  long ROOTLE_GC *old = rootle_alloc_ambiguous(8);
  rootle_collect();
  fill(old);
  rootle_collect_minor();
  count_to(10000);
  CHECK(rootle_stat("minor_collections") == 1);
  printf("%ld\n", sum((List)*old));
}
