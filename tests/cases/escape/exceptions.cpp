// Temporaries vanish between destructors and handlers too, and a handler sees their latest contents.
// STDOUT: ok
// ENV: ROOTLE_VERIFY=1
// LLVM: 19 22 23
// OPT: O2
#include "allocated.h"

struct Counted {
  long &count;
  ~Counted() { count++; }
};

struct Closure {
  long (*code)(Closure ROOTLE_GC *, long);
  List captured;
};

static NOINLINE void may_throw(long round) {
  sometimes_collect(round);
  if (round % 50000 == 7) throw round;
}

static NOINLINE long caught(List tail) {
  long total = 0;
  for (long i = 0; i < MANY; i++) {
    Counted counted{total};
    List cell = cons(1, tail);
    try {
      cell->value = 2;
      may_throw(i);
      cell = cons(cell->value + 1, cell->next);
    } catch (long) {
      cell->value *= 10;
    }
    total += cell->value + cell->next->value;
  }
  return total;
}

static NOINLINE long called(List tail) {
  long total = 0;
  for (long i = 0; i < MANY; i++) {
    auto closure = (Closure ROOTLE_GC *)rootle_alloc(sizeof(Closure), 2);
    closure->code = [](Closure ROOTLE_GC *self, long round) {
      may_throw(round);
      return self->captured->value;
    };
    closure->captured = tail;
    try {
      sometimes_collect(i);
      total += closure->code(closure, i);
    } catch (long) {
      total += 100;
    }
  }
  return total;
}

static NOINLINE long peek(List list, long round) {
  may_throw(round);
  return sum(list->next) + list->value;
}

static NOINLINE long lent(List tail) {
  long total = 0;
  for (long i = 0; i < MANY; i++) {
    try {
      total += peek(cons(1, tail), i);
    } catch (long) {
      total += 100;
    }
  }
  return total;
}

int main() {
  rootle_init(nullptr);
  List tail = cons(4, nullptr);
  const long throws = MANY / 50000;
  CHECK_SPARES_HEAP(caught(tail) == MANY * 8 + throws * 17);
  CHECK_SPARES_HEAP(called(tail) == MANY * 4 + throws * 96);
  CHECK_SPARES_HEAP(lent(tail) == MANY * 5 + throws * 95);
  puts("ok");
}
