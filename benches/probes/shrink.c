/* Resident memory after live data falls to a hundredth, with the survivors
   spread evenly over the heap. */
#include "forest.h"
#include "probe.h"

int main(int argc, char **argv) {
  long mebibytes;
  workload_start(argc, argv, "MEBIBYTES", 1, &mebibytes);
  long trees = trees_in(mebibytes);
  Forest forest = forest_build(trees);
  report("before_mib", status_mib("VmRSS:"));
  for (long i = 0; i < trees; i++)
    if (i % 100 != 0)
      forest[i] = NULL;
  make_garbage(8 * mebibytes);
  report("running_on_mib", status_mib("VmRSS:"));
  collect();
  report("collected_mib", status_mib("VmRSS:"));
  printf("%ld\n", forest_count(forest, trees));
  return 0;
}
