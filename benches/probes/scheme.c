/* Runs a program of examples/scheme many times. Its `main` and its call of
   `rootle_init` have been renamed. With -DBOEHM, this is all of its runtime. */
#include "collector.h"

int scheme_main(void);

#ifdef BOEHM
int scheme_start(const void *config) {
  (void)config;
  return 0;
}

/* Boehm follows tagged references as it does any pointer into an object. */
void *rootle_alloc(size_t bytes, uint64_t ref_words) { return ref_words ? GC_MALLOC(bytes) : GC_MALLOC_ATOMIC(bytes); }

void *rootle_alloc_array(size_t prefix_bytes, uint64_t prefix_ref_words, size_t count) {
  (void)prefix_ref_words;
  return GC_MALLOC(prefix_bytes + count * sizeof(void *));
}

/* Boehm has no names, and the programs that are measured have no weak tables. */
void rootle_name_objects(void) {}
void rootle_name_arrays(void) {}
void rootle_name_tagged(void) {}
void rootle_hash(void) { abort(); }
void rootle_ephemeron_new(void) { abort(); }
void rootle_ephemeron_value(void) { abort(); }
#else
int scheme_start(const rootle_config *config) {
  static int runs;
  return runs++ ? 0 : rootle_init(config);
}
#endif

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s RUNS\n", argv[0]);
    return 2;
  }
#ifdef BOEHM
  collector_start();
#endif
  for (long runs = strtol(argv[1], NULL, 10); runs > 0; runs--)
    scheme_main();
  return 0;
}
