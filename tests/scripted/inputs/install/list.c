#include <rootle.h>

struct Cell {
  struct Cell ROOTLE_GC *next;
  long value;
};

long sum_after_collecting(long length) {
  struct Cell ROOTLE_GC *list = 0;
  for (; length > 0; length--) {
    struct Cell ROOTLE_GC *cell = rootle_alloc(sizeof *cell, 1);
    cell->next = list;
    cell->value = length;
    list = cell;
  }
  rootle_collect();
  long sum = 0;
  for (; list; list = list->next) sum += list->value;
  return sum;
}
