// With no full collection, scattered old objects are gathered, however they are held, and memory goes back.
// OPT: O2
// TIMEOUT: 30
// ENV: ROOTLE_WORKERS=2
// ENV: ROOTLE_WORKERS=1
// STDOUT: gathered
#include "check.h"

// One cell in SPREAD lasts. Every SPECIAL-th of those is also held in one of the other ways.
enum { COUNT = 1 << 17, SPREAD = 32, SPECIAL = 64, SPECIALS = COUNT / SPECIAL, WAYS = 8 };
#define SCATTERED_BYTES (sizeof(struct Cell) * COUNT * SPREAD)

static List ROOTLE_GC *volatile table;
static List volatile everything, recent[8], in_global[SPECIALS];
static rootle_ref holders[SPECIALS];
static rootle_handle handles[SPECIALS];
static void *pinned[SPECIALS];
static uint64_t hashes[SPECIALS];
static List *outside;
static long finalized;

static void finalize(rootle_ref object) { finalized += ((List)object)->value % SPECIAL == 0; }

static void hold(long index, List cell) {
  switch (index % WAYS) {
  case 0: in_global[index] = cell; break;
  case 1: handles[index] = rootle_handle_new(cell); break;
  case 2: pinned[index] = rootle_pin(cell); break;
  case 3: outside[index] = cell; break;
  case 4: holders[index] = rootle_weak_new(cell); break;
  case 5:
    holders[index] = rootle_alloc_ambiguous(8);
    *(List ROOTLE_GC *)holders[index] = cell;
    break;
  case 6: hashes[index] = rootle_hash(cell); break;
  default: rootle_finalize(cell, finalize);
  }
}

static int is_held(long index, List cell) {
  switch (index % WAYS) {
  case 0: return in_global[index] == cell;
  case 1: return rootle_handle_get(handles[index]) == cell;
  case 2: {
    int has_stayed = rootle_pin(cell) == pinned[index];
    rootle_unpin(cell);
    return has_stayed;
  }
  case 3: return outside[index] == cell;
  case 4: return rootle_weak_get(holders[index]) == cell;
  case 5: return *(List ROOTLE_GC *)holders[index] == cell;
  case 6: return rootle_hash(cell) == hashes[index];
  default: return 1;
  }
}

NOINLINE static void scatter(void) {
  table = rootle_alloc_array(0, 0, COUNT);
  for (long i = 0; i < COUNT; i++) {
    for (int j = 0; j < SPREAD; j++) everything = cons(i, everything);
    table[i] = everything;
  }
  rootle_collect_minor();
  for (long i = 0; i < COUNT; i++) table[i]->next = table[i / 2];
  everything = 0;
}

// Makes garbage, some of which is promoted, and moves references between old cells.
NOINLINE static void work(long round) {
  recent[round % 8] = count_to(1000);
  long index = round * 7919 % COUNT;
  table[index]->next = table[index]->next == table[index / 2] ? table[index / 3] : table[index / 2];
}

int main(void) {
  CHECK(rootle_init(&(rootle_config){.max_pause_us = 1000}) == 0);
  outside = calloc(SPECIALS, sizeof *outside);
  scatter();
  uint64_t full = rootle_stat("full_collections");
  CHECK(rootle_stat("heap_bytes") >= SCATTERED_BYTES);
  // Half of the ways begin before the blocks are chosen, and half once they are being emptied.
  // They keep to the first eighth of the cells, whose blocks they pin.
  for (long i = 0; i < SPECIALS / 16; i++) hold(i, table[i * SPECIAL]);
  long round = 0;
  for (; rootle_stat("compaction_steps") == 0; round++) work(round);
  for (long i = SPECIALS / 16; i < SPECIALS / 8; i++) hold(i, table[i * SPECIAL]);
  for (; rootle_stat("heap_bytes") > SCATTERED_BYTES / 4 * 3; round++) work(round);
  for (uint64_t end = rootle_stat("marking_cycles") + 1; rootle_stat("marking_cycles") < end;) work(round++);

  CHECK(rootle_stat("full_collections") == full && rootle_stat("compaction_steps") > 1);
  for (long i = 0; i < COUNT; i++)
    CHECK(table[i]->value == i && (table[i]->next == table[i / 2] || table[i]->next == table[i / 3]));
  for (long i = 0; i < SPECIALS / 8; i++) CHECK(is_held(i, table[i * SPECIAL]));
  rootle_run_finalizers();
  CHECK(finalized == 0);
  puts("gathered");
}
