// Tagged pairs and closures do not reach the heap, and a closure's code is called directly.
// STDOUT: ok
// ENV: ROOTLE_VERIFY=1
// LLVM: 19 22 23
// OPT: O2
#include "allocated.h"

typedef char ROOTLE_GC *Value;
typedef struct Closure ROOTLE_GC *Closure;
struct Closure {
  long (*code)(Closure, long);
  Value captured;
};
enum { PAIR = 2 };

static Value kept;

static Value integer(long n) { return (Value)(2 * n + 1); }
static long number(Value value) { return (long)value >> 1; }

static Value ROOTLE_GC *fields(Value value) {
  CHECK(((uintptr_t)value & 7) == PAIR);
  return (Value ROOTLE_GC *)((uintptr_t)value & ~7ul);
}

static Value pair(Value head, Value tail) {
  Value ROOTLE_GC *cell = rootle_alloc(16, 3);
  cell[0] = head;
  cell[1] = tail;
  return (Value)((uintptr_t)cell | PAIR);
}

static Closure closure(long (*code)(Closure, long), Value captured) {
  Closure made = rootle_alloc(sizeof *made, 2);
  made->code = code;
  made->captured = captured;
  return made;
}

static long add_head(Closure self, long n) { return n + number(fields(self->captured)[0]); }
static long negate(Closure self, long n) { return self->captured ? -n : 0; }

static long twice(Closure self, long n) {
  Closure inner = (Closure)self->captured;
  return inner->code(inner, inner->code(inner, n));
}

// After its first call it is another function.
static long once(Closure self, long n) {
  self->code = negate;
  return n + 1;
}

static NOINLINE long pairs(void) {
  Value state = pair(integer(0), integer(0));
  for (long i = 0; i < MANY; i++) {
    sometimes_collect(i);
    if (i == 1000) kept = state;
    state = pair(fields(state)[1], integer(number(fields(state)[0]) + 1));
  }
  return number(fields(state)[0]);
}

static NOINLINE long composed(void) {
  long total = 0;
  for (long i = 0; i < MANY; i++) {
    Closure adder = closure(add_head, pair(integer(i & 1), integer(0)));
    Closure both = closure(twice, (Value)adder);
    sometimes_collect(i);
    total = both->code(both, total);
  }
  return total;
}

static NOINLINE long chosen(Value captured) {
  long total = 0;
  for (long i = 0; i < MANY; i++) {
    Closure step = opaque(i & 1) ? closure(add_head, captured) : closure(negate, captured);
    sometimes_collect(i);
    for (long k = 0; k < opaque(2); k++) total = step->code(step, total);
  }
  return total;
}

static NOINLINE long changing(long calls) {
  Closure step = closure(once, integer(0));
  long total = 0;
  for (long i = 0; i < calls; i++) total = step->code(step, total);
  return total;
}

// The merge takes a tagged pointer to an object that may have been made already.
NOINLINE long merged_after_escape(long escapes, long is_first) {
  Value first = pair(integer(1), integer(0)), either = first;
  if (escapes) publish(first);
  if (!is_first) either = pair(integer(opaque(2)), integer(0));
  rootle_collect();
  return number(fields(either)[0]);
}

int main(void) {
  rootle_init(&(rootle_config){.tagging = {.address_mask = ~7ul, .test_mask = 1}});
  CHECK_SPARES_HEAP(pairs() == MANY / 2);
  CHECK(number(fields(kept)[1]) == 500);
  CHECK_SPARES_HEAP(composed() == MANY);
  CHECK_SPARES_HEAP(chosen(kept) == MANY * 500);
  CHECK(changing(opaque(2)) == -1);
  for (long i = 0; i < opaque(4); i++) CHECK(merged_after_escape(i & 1, i & 2) == 2 - i / 2);
  puts("ok");
}
