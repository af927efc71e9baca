// Four threads build and check trees while two workers collect.
// OPT: O2
// FLAGS: -pthread
// ENV: ROOTLE_WORKERS=2 DEPTH=16
// ENV: ROOTLE_WORKERS=2 DEPTH=7 ROOTLE_STRESS=50 ROOTLE_VERIFY=1
// STDOUT: 4 threads finished
#include "check.h"
#include <pthread.h>

typedef struct Node ROOTLE_GC *Tree;
struct Node {
  Tree left, right;
  long label;
};

enum { THREADS = 4, ROUNDS = 20 };
static int full_depth;

static Tree build(int depth, long label) {
  Tree tree = rootle_alloc(sizeof(struct Node), 3);
  tree->label = label;
  if (depth > 0) {
    tree->left = build(depth - 1, 2 * label);
    tree->right = build(depth - 1, 2 * label + 1);
  }
  return tree;
}

static void check(Tree tree, int depth, long label) {
  CHECK(tree->label == label);
  if (depth == 0) {
    CHECK(!tree->left && !tree->right);
    return;
  }
  check(tree->left, depth - 1, 2 * label);
  check(tree->right, depth - 1, 2 * label + 1);
}

static void *work(void *argument) {
  long label = (long)argument;
  CHECK(rootle_thread_attach() == 0);
  Tree kept = build(full_depth, label);
  for (int round = 0; round < ROUNDS; round++) {
    check(build(full_depth, round), full_depth, round);
    kept->left->right = build(full_depth - 2, 4 * label + 1);
    if (round % 8 == 0) rootle_collect();
    check(kept, full_depth, label);
  }
  rootle_thread_detach();
  return argument;
}

int main(void) {
  rootle_init(NULL);
  full_depth = atoi(getenv("DEPTH"));
  pthread_t threads[THREADS];
  for (long i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, work, (void *)(i + 1)) == 0);
  int finished = 0;
  for (long i = 0; i < THREADS; i++) {
    void *label;
    pthread_join(threads[i], &label);
    finished += (long)label == i + 1;
  }
  printf("%d threads finished\n", finished);
}
