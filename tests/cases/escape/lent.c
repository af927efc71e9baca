// An object that is only lent to this file's functions, or indexed, lives in the frame.
// STDOUT: ok
// ENV: ROOTLE_VERIFY=1
// LLVM: 19 23
// OPT: O2
#include "allocated.h"

static List kept;

static NOINLINE long total_of(List list, long round) {
  sometimes_collect(round);
  return list->value + sum(list->next);
}

static NOINLINE void replace_tail(List list, long round) {
  if (round % 50000 == 7) list->next = cons(3, 0);
  list->value = total_of(list, round);
}

static NOINLINE long lent(List tail) {
  long total = 0;
  for (long i = 0; i < MANY; i++) {
    List cell = cons(1, tail);
    replace_tail(cell, i);
    total += cell->value + cell->next->value;
  }
  return total;
}

static NOINLINE long indexed(List tail) {
  long total = 0;
  for (long i = 0; i < MANY; i++) {
    List ROOTLE_GC *items = rootle_alloc_array(0, 0, 4);
    items[opaque(i) & 3] = tail;
    sometimes_collect(i);
    for (long k = 0; k < opaque(4); k++) total += items[k] ? items[k]->value : 0;
  }
  return total;
}

static NOINLINE void keep_at_last(List list, long depth) {
  if (depth > 0) keep_at_last(list, depth - 1);
  else kept = list;
  opaque(0);
}

NOINLINE long kept_by_a_callee(void) {
  List cell = cons(9, 0);
  keep_at_last(cell, opaque(3));
  return cell->value;
}

// Each object is still in use when the next is made.
static NOINLINE long overlapping(long rounds) {
  List previous = cons(0, 0);
  long total = 0;
  for (long i = 1; i <= rounds; i++) {
    List next = cons(i, 0);
    total += total_of(next, 0) - total_of(previous, 0);
    previous = next;
  }
  return total;
}

int main(void) {
  rootle_init(NULL);
  List tail = cons(2, 0);
  CHECK_SPARES_HEAP(lent(tail) == MANY * 5 + MANY / 50000 * 2);
  CHECK_SPARES_HEAP(indexed(tail) == MANY * 2);
  CHECK(kept_by_a_callee() == 9);
  CHECK(overlapping(opaque(10)) == 10);
  rootle_collect();
  CHECK(kept->value == 9);
  puts("ok");
}
