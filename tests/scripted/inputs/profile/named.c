// Names objects in every way, and writes two snapshots, between which a cache grows.
#include "check.h"

typedef rootle_ref ROOTLE_GC *Cell;

Cell cache;
static _Thread_local Cell volatile per_thread;
Cell left, right;

NOINLINE static void remember(rootle_layout layout, long count) {
  while (count--) {
    Cell entry = rootle_alloc_layout(layout, 0);
    entry[0] = cache[3];
    cache[3] = entry;
    rootle_ref text = rootle_alloc(200 + count % 3 * 8, 0);
    entry[1] = text;
  }
}

NOINLINE static Cell unnamed(long count) {
  Cell list = 0;
  while (count--) {
    Cell cell = rootle_alloc(96, 1);
    *cell = list;
    list = cell;
  }
  return list;
}

int main(void) {
  rootle_init(NULL);
  rootle_layout entry = rootle_layout_new(
      &(rootle_layout_spec){.prefix = {40, .refs = (size_t[]){0, 8}, .ref_count = 2}});
  rootle_name_layout(entry, "\"Entry\"\n\\ 項目");
  rootle_name_arrays(8, 0, "Table");
  rootle_name_objects(ROOTLE_ANY_SIZE, 0, "Text \xff");
  rootle_name_tagged(0xff, 9, "Nine");

  cache = rootle_alloc_array(8, 0, 10);
  long ROOTLE_GC *nine = rootle_alloc(30000, 2);
  *nine = 0x109;
  per_thread = (Cell)nine;
  left = right = unnamed(500);
  remember(entry, 1000);
  CHECK(rootle_write_heap_snapshot("early.heapsnapshot") == 0);
  remember(entry, 3000);
  CHECK(rootle_write_heap_snapshot("late.heapsnapshot") == 0);
}
