/* Many fibers that each hold a small tree. One at a time wakes, makes garbage
   and replaces its tree. */
#include "fiber.h"
#include "tree.h"
#include "workload.h"

enum { HELD_DEPTH = 2, SCRATCH_DEPTH = 7 };

static long checksum;

static void serve(void) {
  for (;;) {
    Tree HEAP *held = tree_build(HELD_DEPTH);
    fiber_sleep();
    long scratch = tree_count(tree_build(SCRATCH_DEPTH));
    checksum = mix(checksum, scratch + tree_count(held));
  }
}

int main(int argc, char **argv) {
  static ucontext_t *fibers;
  long sizes[2];
  workload_start(argc, argv, "FIBERS WAKINGS", 2, sizes);
  uint64_t random = 1;
  fibers = fibers_start(sizes[0], serve);
  for (long waking = 0; waking < sizes[1]; waking++)
    fiber_wake(&fibers[random_below(&random, sizes[0])]);
  printf("%ld\n", checksum);
  return 0;
}
