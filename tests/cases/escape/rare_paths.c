// An object that seldom escapes is made only then, and is one object from there on.
// STDOUT: ok
// ENV: ROOTLE_VERIFY=1
// LLVM: 19 22 23
// OPT: O2
#include "allocated.h"

enum { RARE = 10000 };

static List kept;

static NOINLINE void keep(List list) {
  rootle_poll();
  list->value += 100;
  kept = list;
}

static NOINLINE long stored(List tail) {
  long total = 0;
  for (long i = 0; i < MANY; i++) {
    List cell = cons(i, cons(1, tail));
    sometimes_collect(i);
    if (i % RARE == 0) kept = cell;
    total += cell->next->value;
  }
  return total;
}

// The callee's write is seen here, and this function's later write is seen through `kept`.
static NOINLINE long used_afterwards(void) {
  long total = 0;
  for (long i = 0; i < MANY; i++) {
    List cell = cons(1, 0);
    if (i % RARE == 7) keep(cell);
    sometimes_collect(i);
    total += cell->value + (cell == kept);
    cell->value = i;
  }
  return total;
}

static NOINLINE long escaping_twice(void) {
  long same = 0;
  for (long i = 0; i < MANY; i++) {
    List cell = cons(0, 0);
    if (i % RARE == 0) keep(cell);
    if (opaque(i) % (2 * RARE) == 0) keep(cell);
    same += cell->value == 200;
  }
  return same;
}

static NOINLINE List carried(void) {
  List state = cons(0, 0);
  for (long i = 0; i < MANY; i++) {
    if (i % RARE == 7) keep(state);
    sometimes_collect(i);
    state = cons(state->value + 1, 0);
  }
  return state;
}

static NOINLINE long hashed(void) {
  long same = 0;
  for (long i = 0; i < MANY; i++) {
    List cell = cons(i, 0);
    uint64_t hash = i % 50000 == 7 ? rootle_hash(cell) : 0;
    sometimes_collect(i);
    if (hash) same += hash == rootle_hash(cell);
    same += cell->value != i;
  }
  return same;
}

static NOINLINE List returned(long wanted) {
  for (long i = 0;; i++) {
    List cell = cons(opaque(i), 0);
    sometimes_collect(i);
    if (cell->value == wanted) return cell;
  }
}

int main(void) {
  rootle_init(NULL);
  List tail = cons(2, 0);
  CHECK_SPARES_HEAP(stored(tail) == MANY);
  CHECK(sum(kept) == MANY - RARE + 3 && kept->next->next == tail);
  CHECK_SPARES_HEAP(used_afterwards() == MANY + MANY / RARE * 101);
  CHECK(kept->value == MANY - RARE + 7);
  CHECK_SPARES_HEAP(escaping_twice() == MANY / RARE / 2);
  CHECK_SPARES_HEAP(carried()->value == MANY + MANY / RARE * 100);
  CHECK_SPARES_HEAP(hashed() == MANY / 50000);
  CHECK_SPARES_HEAP(returned(MANY)->value == MANY);
  puts("ok");
}
