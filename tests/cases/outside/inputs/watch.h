// Boxes that are held only from outside the heap, and a way to see whether they have died.
#pragma once
#include "check.h"
#include <string.h>

typedef long ROOTLE_GC *Box;

// Foreign, so that the compiler sees neither the store nor the note.
#ifdef __cplusplus
extern "C" {
#endif
void store_box(void *place, long value);
long stored_value(const void *place);
#ifdef __cplusplus
}
#endif

// How many of the boxes that store_box has made are alive.
static inline long living(void) {
  rootle_collect();
  return (long)rootle_stat("live_bytes") / 16;
}

// Fills the nursery again, so that a box that was freed or moved is overwritten.
static inline void churn(void) {
  List kept = count_to(10);
  rootle_collect_minor();
  CHECK(sum(count_to(2000)) == 2001000 && sum(kept) == 55);
}

static inline void fill(void *words, long from, long to) {
  for (long index = from; index < to; index++) store_box((char *)words + 8 * index, index);
}

static inline int is_filled(const void *words, long count) {
  churn();
  for (long index = 0; index < count; index++)
    if (stored_value((const char *)words + 8 * index) != index) return 0;
  return 1;
}
