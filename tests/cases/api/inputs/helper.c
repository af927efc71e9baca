// A runtime helper in plain C, which knows nothing of roots.
#include "check.h"
#include <string.h>

// References live in locals and registers across allocations.
List reversed(List list) {
  List result = 0;
  for (; list; list = list->next) {
    List cell = rootle_alloc(sizeof(struct Cell), 1);
    cell->value = list->value;
    rootle_store((rootle_ref *)&cell->next, result);
    result = cell;
  }
  return result;
}

// Only a pointer into the object, or just past it, is left.
NOINLINE static char *inside_new_text(size_t offset) { return strcpy(rootle_alloc(16, 0), "fifteen letters") + offset; }

int holds_by_inner_pointers(void) {
  char *volatile middle = inside_new_text(8), *volatile end = inside_new_text(16);
  for (int i = 0; i < 3; i++) count_to(20), rootle_collect();
  return strcmp(middle, "letters") == 0 && strcmp(end - 16, "fifteen letters") == 0;
}

// Fills an old array with young lists, in each of the three ways.
void fill(rootle_ref *slots) {
  rootle_store(&slots[0], count_to(1));
  rootle_ref pair[] = {count_to(2), count_to(3)};
  rootle_store_range(&slots[100], pair, 2);
  rootle_store_range(&slots[101], &slots[100], 2);
  slots[200] = count_to(4);
  rootle_remember_range(&slots[200], sizeof *slots);
}
