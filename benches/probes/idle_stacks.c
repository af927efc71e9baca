/* The same young garbage, beside sleeping fibers or on top of frames that do not
   change. Each fiber and each frame holds an old object. */
#include "fiber.h"
#include "forest.h"
#include "probe.h"

enum { STACK_BYTES_PER_FRAME = 256 };

static long garbage_mebibytes;

static void sleep_holding(void) {
  Tree HEAP *held = tree_build(1);
  for (;;) {
    fiber_sleep();
    require(tree_count(held) == 3, "a fiber's tree was lost");
  }
}

static __attribute__((noinline)) long descend(long depth) {
  if (depth == 0) {
    collect();
    fputs("bench: warmed\n", stderr);
    make_garbage(garbage_mebibytes);
    return 0;
  }
  Tree HEAP *held = tree_build(1);
  long nodes = descend(depth - 1);
  return nodes + tree_count(held);
}

int main(int argc, char **argv) {
  static ucontext_t *fibers;
  long sizes[3];
  workload_start(argc, argv, "FIBERS FRAMES GARBAGE_MEBIBYTES", 3, sizes);
  garbage_mebibytes = sizes[2];
  fibers = fibers_start(sizes[0], sleep_holding);
  Thread thread;
  thread_start(&thread, SMALL_STACK + (size_t)sizes[1] * STACK_BYTES_PER_FRAME, descend, sizes[1]);
  require(thread_join(&thread) == 3 * sizes[1], "a frame's tree was lost");
  for (long i = 0; i < sizes[0]; i++)
    fiber_wake(&fibers[i]);
  return 0;
}
