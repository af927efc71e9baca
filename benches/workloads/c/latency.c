/* A server's loop, which times each request itself. A request replaces one small
   subtree of the live data, and makes garbage. */
#include "clock.h"
#include "workload.h"

/* A subtree has 63 nodes, of 32 bytes with a header. */
enum { SUBTREE_DEPTH = 5, SUBTREES_IN_MEGABYTE = 500, GARBAGE_DEPTH = 7 };

typedef struct Node {
  struct Node HEAP *left, *right;
  long value;
} Node;

static Node HEAP *node(Node HEAP *left, Node HEAP *right, long value) {
  Node HEAP *made = NEW(Node, REF(Node, left) | REF(Node, right));
  made->left = left;
  made->right = right;
  made->value = value;
  return made;
}

static Node HEAP *build(long depth, long value) {
  if (depth == 0)
    return node(NULL, NULL, value);
  Node HEAP *left = build(depth - 1, value + 1);
  return node(left, build(depth - 1, value + 2), value);
}

/* A balanced tree over `count` subtrees. */
static Node HEAP *build_index(long count) {
  if (count == 1)
    return build(SUBTREE_DEPTH, 0);
  Node HEAP *left = build_index(count / 2);
  return node(left, build_index(count - count / 2), 0);
}

static long sum(Node HEAP *tree) { return tree ? tree->value + sum(tree->left) + sum(tree->right) : 0; }

static Node HEAP *replace(Node HEAP *index, long count, long which, long value) {
  if (count == 1)
    return build(SUBTREE_DEPTH, value);
  long half = count / 2;
  Node HEAP *child = which < half ? replace(index->left, half, which, value)
                                  : replace(index->right, count - half, which - half, value);
  if (child && which < half)
    index->left = child;
  else if (child)
    index->right = child;
  return NULL;
}

static int ascending(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

int main(int argc, char **argv) {
  long sizes[2], checksum = 0;
  workload_start(argc, argv, "LIVE_MEGABYTES REQUESTS", 2, sizes);
  long subtrees = sizes[0] * SUBTREES_IN_MEGABYTE, requests = sizes[1];
  uint64_t random = 1, *times = malloc((size_t)requests * sizeof *times);
  Node HEAP *root = build_index(subtrees);
  fputs("bench: warmed\n", stderr);
  uint64_t start = now_ns(), last = start;
  for (long request = 0; request < requests; request++) {
    replace(root, subtrees, random_below(&random, subtrees), request);
    checksum = mix(checksum, sum(build(GARBAGE_DEPTH, request)));
    uint64_t now = now_ns();
    times[request] = now - last;
    last = now;
  }
  qsort(times, (size_t)requests, sizeof *times, ascending);
  fprintf(stderr, "bench: requests_ns=%lu\nbench: slowest_ns=%lu\nbench: rare_ns=%lu\n", last - start,
          times[requests - 1], times[requests - 1 - requests / 10000]);
  free(times);
  printf("%ld\n", mix(checksum, sum(root)));
  return 0;
}
