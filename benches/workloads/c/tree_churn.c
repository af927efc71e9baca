/* One long-lived tree, whose small subtrees are replaced at random. */
#include "workload.h"

enum { MAX_REPLACED_DEPTH = 6 };

typedef struct Node {
  struct Node HEAP *left, *right;
  long value;
} Node;

static Node HEAP *build(long depth, long value) {
  Node HEAP *left = depth > 0 ? build(depth - 1, value + 1) : NULL;
  Node HEAP *right = depth > 0 ? build(depth - 1, value + 2) : NULL;
  Node HEAP *node = NEW(Node, REF(Node, left) | REF(Node, right));
  node->left = left;
  node->right = right;
  node->value = value;
  return node;
}

static long sum(Node HEAP *node) { return node ? node->value + sum(node->left) + sum(node->right) : 0; }

int main(int argc, char **argv) {
  long sizes[2];
  workload_start(argc, argv, "DEPTH STEPS", 2, sizes);
  long depth = sizes[0];
  uint64_t random = 1;
  Node HEAP *root = build(depth, 0);
  for (long step = 0; step < sizes[1]; step++) {
    long replaced_depth = 2 + random_below(&random, MAX_REPLACED_DEPTH - 1);
    long path = random_below(&random, 1L << depth);
    Node HEAP *parent = root;
    for (long level = depth - 1; level > replaced_depth; level--)
      parent = path >> level & 1 ? parent->right : parent->left;
    Node HEAP *subtree = build(replaced_depth, step);
    if (path & 1)
      parent->right = subtree;
    else
      parent->left = subtree;
  }
  sample_live_bytes();
  printf("%ld\n", sum(root));
  return 0;
}
