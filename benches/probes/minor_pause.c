/* The same young garbage, beside old data, handles or finalizers that a minor
   collection has no reason to look at. */
#include "forest.h"
#include "probe.h"

static void never_runs(rootle_ref object) { require(object == NULL, "a live object was finalized"); }

int main(int argc, char **argv) {
  long sizes[4];
  workload_start(argc, argv, "OLD_MEBIBYTES HANDLES FINALIZERS GARBAGE_MEBIBYTES", 4, sizes);
  long trees = trees_in(sizes[0]), handles = sizes[1], finalizers = sizes[2];
  Forest old = forest_build(trees);
  for (long i = 0; i < handles; i++)
    rootle_handle_new(tree_build(0));
  Forest finalizable = new_references((size_t)finalizers);
  for (long i = 0; i < finalizers; i++) {
    finalizable[i] = tree_build(0);
    rootle_finalize(finalizable[i], never_runs);
  }
  collect();
  fputs("bench: warmed\n", stderr);
  make_garbage(sizes[3]);
  rootle_run_finalizers();
  require(forest_count(old, trees) == trees * TREE_NODES, "old data was lost");
  require(forest_count(finalizable, finalizers) == finalizers, "finalizable objects were lost");
  return 0;
}
