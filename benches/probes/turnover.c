/* Replaces live data at random, four times over, so that work is in proportion to size. */
#include "forest.h"
#include "workload.h"

int main(int argc, char **argv) {
  long mebibytes;
  workload_start(argc, argv, "MEBIBYTES", 1, &mebibytes);
  long trees = trees_in(mebibytes);
  uint64_t random = 1;
  Forest forest = forest_build(trees);
  for (long step = 0; step < 4 * trees; step++)
    forest[random_below(&random, trees)] = tree_build(TREE_DEPTH);
  printf("%ld\n", forest_count(forest, trees));
  return 0;
}
