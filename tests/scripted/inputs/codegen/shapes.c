// Functions whose compiled form the tests read.
#include "check.h"

typedef struct Node ROOTLE_GC *Node;
struct Node {
  Node left, right;
  long value;
};

NOINLINE Node initialises(Node left, Node right) {
  Node node = rootle_alloc(sizeof(struct Node), 3);
  node->left = left;
  node->right = right;
  return node;
}

Node finishes_a_new_object(Node left) {
  Node node = initialises(0, 0);
  node->left = left;
  return node;
}

void mutates(Node node, Node child) { node->left = child; }

void stores_no_reference(Node node, Node other) {
  node->value = other->value;
  node->left = 0;
}

List allocates_in_a_loop(long length) { return count_to(length); }

long sums(int ROOTLE_GC *numbers, long count) {
  long total = 0;
  for (long i = 0; i < count; i++) total += numbers[i];
  return total;
}

void scales(float ROOTLE_GC *to, float ROOTLE_GC *from, long count) {
  for (long i = 0; i < count; i++) to[i] += 3 * from[i];
}

long short_loop(volatile long ROOTLE_GC *numbers) {
  long total = 0;
  for (long i = 0; i < 1000; i++) total += numbers[i];
  return total;
}
