/* Live data of a chosen size: an array of small trees. */
#ifndef FOREST_H
#define FOREST_H

#include "tree.h"

enum { TREE_DEPTH = 6, TREE_NODES = 127, NODE_BYTES = 24 /* with Rootle's header */ };

typedef Tree HEAP *HEAP *Forest;

static inline long trees_in(long mebibytes) { return (mebibytes << 20) / (TREE_NODES * NODE_BYTES); }

static inline Forest forest_build(long trees) {
  Forest forest = new_references((size_t)trees);
  for (long i = 0; i < trees; i++)
    forest[i] = tree_build(TREE_DEPTH);
  return forest;
}

static inline long forest_count(Forest forest, long trees) {
  long nodes = 0;
  for (long i = 0; i < trees; i++)
    nodes += forest[i] ? tree_count(forest[i]) : 0;
  return nodes;
}

/* Allocates trees that die young: each lives until 64 more have been made. */
static inline void make_garbage(long mebibytes) {
  Forest recent = new_references(64);
  for (long i = trees_in(mebibytes); i > 0; i--)
    recent[i & 63] = tree_build(TREE_DEPTH);
}

#endif
