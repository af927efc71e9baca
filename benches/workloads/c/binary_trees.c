/* Many short-lived trees beside one long-lived tree. */
#include "tree.h"
#include "workload.h"

/* Out of line, so that no stale word in main's frame keeps the tree from Boehm. */
__attribute__((noinline)) static long stretch(long depth) {
  Tree HEAP *tree = tree_build(depth);
  sample_live_bytes();
  return tree_count(tree);
}

int main(int argc, char **argv) {
  long max_depth;
  workload_start(argc, argv, "DEPTH", 1, &max_depth);
  long checksum = stretch(max_depth + 1);
  Tree HEAP *long_lived = tree_build(max_depth);
  for (long depth = 4; depth <= max_depth; depth += 2)
    for (long trees = 16L << (max_depth - depth); trees > 0; trees--)
      checksum = mix(checksum, tree_count(tree_build(depth)));
  printf("%ld\n", mix(checksum, tree_count(long_lived)));
  return 0;
}
