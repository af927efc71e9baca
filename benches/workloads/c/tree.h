/* Complete binary trees of two-word nodes. */
#ifndef TREE_H
#define TREE_H

#include "collector.h"

typedef struct Tree {
  struct Tree HEAP *left, *right;
} Tree;

#ifdef TREES_IN_IR /* see probes/tree_*.ll */
Tree HEAP *tree_build(long depth);
long tree_count(Tree HEAP *tree);
#else
static inline Tree HEAP *tree_build(long depth) {
  Tree HEAP *left = depth > 0 ? tree_build(depth - 1) : NULL;
  Tree HEAP *right = depth > 0 ? tree_build(depth - 1) : NULL;
  Tree HEAP *tree = NEW(Tree, REF(Tree, left) | REF(Tree, right));
  tree->left = left;
  tree->right = right;
  return tree;
}

static inline long tree_count(Tree HEAP *tree) {
  return tree->left ? 1 + tree_count(tree->left) + tree_count(tree->right) : 1;
}
#endif

#endif
