// An old table of young cells, which goes stale if a barrier or an allocation is left half done.
#pragma once
#include "team.h"

enum { TABLE_SLOTS = 128 };

static inline void put(List ROOTLE_GC *table, unsigned slot) {
  List cell = cons(slot, 0);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  table[slot] = cell;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void check_table(List ROOTLE_GC *table) {
  for (long slot = 0; slot < TABLE_SLOTS; slot++) CHECK(!table[slot] || table[slot]->value == slot);
}
