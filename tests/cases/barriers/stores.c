// Each way to put a young object into an old one. Verification names a slot whose barrier is missing.
// ENV: ROOTLE_VERIFY=1
// OPT: O0 O2 O3
// STDOUT: ...
// STDOUT: done
#include "check.h"
#include <string.h>

enum { COUNT = 100 };

typedef List ROOTLE_GC *Slots;
typedef struct { List list; } One;
typedef struct { int tag; List list; } Tagged;
typedef struct { List lists[40]; } Many;
typedef union { long number; List list; } Word;

#define WAY(name) NOINLINE static void name(Slots old, Slots young, long count)

WAY(plain) { old[50] = young[50]; }
WAY(fresh) { old[50] = cons(50, 0); }
WAY(vector_pair) { old[49] = young[49], old[50] = young[50]; }
WAY(vector_fill) {
  List list = young[50];
  for (long i = 0; i < count; i++) old[i] = list;
}
WAY(vector_reverse) {
  for (long i = 1; i < count; i++) old[i] = young[count - i];
}
WAY(loop_copy) {
  List ROOTLE_GC *restrict to = old;
  for (long i = 0; i < count; i++) to[i] = young[i];
}
WAY(atomic_store) { __atomic_store_n(&old[50], young[50], __ATOMIC_RELEASE); }
WAY(exchange) { __atomic_exchange_n(&old[50], young[50], __ATOMIC_SEQ_CST); }
WAY(compare_exchange) { __sync_bool_compare_and_swap(&old[50], (List)0, young[50]); }
WAY(copy) { memcpy((void *)old, (void *)young, count * sizeof(List)); }
WAY(short_copy) { memcpy((void *)(old + 50), (void *)(young + 50), sizeof(List)); }
WAY(move) {
  old[0] = young[50];
  memmove((void *)(old + 50), (void *)old, count / 2 * sizeof(List));
}
WAY(one_word_struct) { *(One ROOTLE_GC *)(old + 50) = *(One ROOTLE_GC *)(young + 50); }
WAY(padded_struct) { *(Tagged ROOTLE_GC *)(old + 49) = *(Tagged ROOTLE_GC *)(young + 49); }
WAY(large_struct) { *(Many ROOTLE_GC *)(old + 30) = *(Many ROOTLE_GC *)(young + 30); }
WAY(union_copy) { *(Word ROOTLE_GC *)(old + 50) = (Word){.list = young[50]}; }
WAY(as_integer) { ((uintptr_t ROOTLE_GC *)old)[50] = (uintptr_t)young[50]; }
WAY(as_plain_pointer) { ((void *ROOTLE_GC *)old)[50] = (void *)young[50]; }
WAY(by_the_runtime) { rootle_store((rootle_ref ROOTLE_GC *)&old[50], young[50]); }

NOINLINE static void set(List *slot, List list) { *slot = list; }
WAY(out_parameter) { set((List *)&old[50], young[50]); }

NOINLINE static void copy_pointers(void **to, void **from, long count) {
  while (count--) to[count] = from[count];
}
WAY(generic_helper) { copy_pointers((void **)old, (void **)young, count); }

// The object was new, but has been through a safepoint.
NOINLINE static void after_a_collection(void) {
  List list = cons(1, 0);
  rootle_collect_minor();
  list->next = cons(2, 0);
  rootle_collect_minor();
  CHECK(sum(list) == 3);
}

// An object this large never moves, but is young all the same.
NOINLINE static void into_a_large_object(void) {
  List list = count_to(3);
  Slots slots = rootle_alloc_array(0, 0, 100000);
  slots[99999] = list;
  list = 0;
  rootle_collect_minor();
  slots[50000] = count_to(2);
  rootle_collect_minor();
  CHECK(sum(slots[99999]) + sum(slots[50000]) == 9);
}

#define TRY(way) try(#way, way)

NOINLINE static void try(const char *name, void (*way)(Slots, Slots, long)) {
  Slots old = rootle_alloc_array(0, 0, COUNT);
  rootle_collect();
  Slots young = rootle_alloc_array(0, 0, COUNT);
  for (long i = 0; i < COUNT; i++) young[i] = cons(i, 0);
  way(old, young, COUNT);
  puts(name), fflush(stdout);
  uint64_t minors = rootle_stat("minor_collections");
  rootle_collect_minor();
  CHECK(rootle_stat("minor_collections") == minors + 1);
  count_to(1000);
  CHECK(old[50]->value == 50);
}

int main(void) {
  rootle_init(NULL);
  TRY(plain), TRY(fresh), TRY(vector_pair), TRY(vector_fill), TRY(vector_reverse), TRY(loop_copy);
  TRY(atomic_store), TRY(exchange), TRY(compare_exchange);
  TRY(copy), TRY(short_copy), TRY(move);
  TRY(one_word_struct), TRY(padded_struct), TRY(large_struct), TRY(union_copy);
  TRY(as_integer), TRY(as_plain_pointer), TRY(by_the_runtime), TRY(out_parameter), TRY(generic_helper);
  after_a_collection();
  into_a_large_object();
  puts("done");
}
