/* The time of a full collection, when everything is alive. */
#include "forest.h"
#include "probe.h"

int main(int argc, char **argv) {
  long mebibytes;
  workload_start(argc, argv, "MEBIBYTES", 1, &mebibytes);
  Forest forest = forest_build(trees_in(mebibytes));
  collect(); /* moves what is still young */
  report("collection_ms", full_collection_ms());
  printf("%ld\n", forest_count(forest, trees_in(mebibytes)));
  return 0;
}
