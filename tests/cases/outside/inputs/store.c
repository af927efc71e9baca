// Stores new boxes outside the heap, as foreign code does.
#include "watch.h"

void store_box(void *place, long value) {
  Box box = rootle_alloc(sizeof *box, 0);
  *box = value;
  memcpy(place, (void *)&box, sizeof box);
  rootle_remember_range(place, sizeof box);
}

long stored_value(const void *place) {
  Box box;
  memcpy((void *)&box, place, sizeof box);
  return *box;
}
