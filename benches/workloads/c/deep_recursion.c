/* Recursion that allocates on the way down and on the way up, with a
   reference live in every frame. */
#include "list.h"
#include "tree.h"

enum { STACK_BYTES_PER_FRAME = 256 };

static long rounds;

static List HEAP *descend(long depth) {
  if (depth == 0)
    return NULL;
  Tree HEAP *held = tree_build(0);
  long scratch = tree_count(tree_build(depth & 3));
  List HEAP *rest = descend(depth - 1);
  return cons(scratch + tree_count(held), rest);
}

static long run(long depth) {
  long checksum = 0;
  for (long round = 0; round < rounds; round++)
    checksum = list_checksum(checksum, descend(depth));
  return checksum;
}

int main(int argc, char **argv) {
  long sizes[2];
  workload_start(argc, argv, "DEPTH ROUNDS", 2, sizes);
  rounds = sizes[1];
  Thread thread;
  thread_start(&thread, SMALL_STACK + (size_t)sizes[0] * STACK_BYTES_PER_FRAME, run, sizes[0]);
  printf("%ld\n", thread_join(&thread));
  return 0;
}
