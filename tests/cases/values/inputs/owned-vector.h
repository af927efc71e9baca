// A vector of references whose items are in memory from malloc, for managed and foreign code.
#include "check.h"

typedef struct {
  rootle_ref *items;
  size_t length;
} Vector;

static inline void push(Vector ROOTLE_GC *vector, rootle_ref item) {
  rootle_update_begin();
  vector->items = realloc(vector->items, (vector->length + 1) * sizeof item);
  vector->items[vector->length++] = item;
  rootle_update_end(vector);
}

void foreign_push(Vector ROOTLE_GC *vector, rootle_ref item);
