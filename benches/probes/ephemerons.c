/* A chain in which each ephemeron's value is the next one's key. Which order is
   the worst depends on the tracer, so the table that holds them takes three. */
#include "probe.h"

enum { FORWARDS, BACKWARDS, SHUFFLED };

/* Volatile, so that the optimiser keeps the only strong reference into the chain. */
static rootle_ref volatile first_key;

int main(int argc, char **argv) {
  long sizes[2];
  workload_start(argc, argv, "LENGTH ORDER", 2, sizes);
  long length = sizes[0], order = sizes[1];
  rootle_ref HEAP *table = new_references((size_t)length);
  rootle_ref key = first_key = new_data(8);
  for (long i = 0; i < length; i++) {
    rootle_ref next_key = new_data(8);
    table[order == BACKWARDS ? length - 1 - i : i] = rootle_ephemeron_new(key, next_key);
    key = next_key;
  }
  uint64_t random = 1;
  for (long i = length - 1; order == SHUFFLED && i > 0; i--) {
    long other = random_below(&random, i + 1);
    rootle_ref swapped = table[i];
    table[i] = table[other];
    table[other] = swapped;
  }
  report("collection_ms", full_collection_ms());
  for (long i = 0; i < length; i++)
    require(rootle_ephemeron_value(table[i]) != NULL, "a live ephemeron was cleared");
  return 0;
}
