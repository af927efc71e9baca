/* The GCBench pattern on each thread: trees built from the top down and from
   the bottom up, beside a long-lived tree and an array of doubles. */
#include "workload.h"

typedef struct Node {
  struct Node HEAP *left, *right;
  int32_t i, j;
} Node;

static Node HEAP *new_node(Node HEAP *left, Node HEAP *right) {
  Node HEAP *node = NEW(Node, REF(Node, left) | REF(Node, right));
  node->left = left;
  node->right = right;
  return node;
}

static void populate(Node HEAP *node, long depth) {
  if (depth == 0)
    return;
  node->left = new_node(NULL, NULL);
  node->right = new_node(NULL, NULL);
  populate(node->left, depth - 1);
  populate(node->right, depth - 1);
}

static Node HEAP *top_down(long depth) {
  Node HEAP *root = new_node(NULL, NULL);
  populate(root, depth);
  return root;
}

static Node HEAP *bottom_up(long depth) {
  if (depth == 0)
    return new_node(NULL, NULL);
  Node HEAP *left = bottom_up(depth - 1);
  return new_node(left, bottom_up(depth - 1));
}

static long height(Node HEAP *node) {
  long levels = 0;
  for (; node; node = node->left)
    levels++;
  return levels;
}

static long count(Node HEAP *node) { return node ? 1 + count(node->left) + count(node->right) : 0; }

static long nodes_at(long depth) { return (2L << depth) - 1; }

static long run(long max_depth) {
  long checksum = height(bottom_up(max_depth + 2));
  Node HEAP *long_lived = top_down(max_depth);
  long length = 4 * nodes_at(max_depth);
  double HEAP *array = new_data((size_t)length * sizeof(double));
  for (long i = 0; i < length / 2; i++)
    array[i] = 1.0 / (double)(i + 1);
  for (long depth = 4; depth <= max_depth; depth += 2) {
    long trees = 2 * nodes_at(max_depth + 2) / nodes_at(depth);
    for (long i = 0; i < trees; i++)
      checksum = mix(checksum, height(top_down(depth)));
    for (long i = 0; i < trees; i++)
      checksum = mix(checksum, height(bottom_up(depth)));
  }
  return mix(mix(checksum, count(long_lived)), (long)(1024 * array[15]));
}

int main(int argc, char **argv) {
  long sizes[2];
  workload_start(argc, argv, "DEPTH THREADS", 2, sizes);
  long depth = sizes[0], others = sizes[1] - 1;
  Thread *threads = calloc((size_t)others + 1, sizeof *threads);
  for (long i = 0; i < others; i++)
    thread_start(&threads[i], SMALL_STACK, run, depth);
  long checksum = run(depth);
  for (long i = 0; i < others; i++)
    checksum = mix(checksum, thread_join(&threads[i]));
  free(threads);
  printf("%ld\n", checksum);
  return 0;
}
