/* What a simple frontend makes of arithmetic: every vector, iterator, optional
   value and closure is a new object, and almost none outlives its statement. */
#include "workload.h"

enum { KEPT_ONE_IN = 1024, KEPT = 64 };

typedef struct {
  long x, y, z;
} Vector;
typedef struct {
  long value;
} Box;
typedef struct {
  long next, end;
} Range;
typedef struct Function {
  long (*code)(struct Function HEAP *, long);
  Vector HEAP *captured;
} Function;

static Vector HEAP *vector(long x, long y, long z) {
  Vector HEAP *made = NEW(Vector, 0);
  made->x = x;
  made->y = y;
  made->z = z;
  return made;
}

static Vector HEAP *add(Vector HEAP *a, Vector HEAP *b) { return vector(a->x + b->x, a->y + b->y, a->z + b->z); }
static Vector HEAP *scale(Vector HEAP *a, long by) { return vector(a->x * by, a->y * by, a->z * by); }
static long dot(Vector HEAP *a, Vector HEAP *b) { return a->x * b->x + a->y * b->y + a->z * b->z; }

static Range HEAP *range(long end) {
  Range HEAP *made = NEW(Range, 0);
  made->next = 0;
  made->end = end;
  return made;
}

static Box HEAP *range_next(Range HEAP *items) {
  if (items->next == items->end)
    return NULL;
  Box HEAP *item = NEW(Box, 0);
  item->value = items->next++;
  return item;
}

static long along(Function HEAP *self, long by) { return dot(self->captured, scale(self->captured, by)); }

static Function HEAP *new_along(Vector HEAP *direction) {
  Function HEAP *made = NEW(Function, REF(Function, captured));
  made->code = along;
  made->captured = direction;
  return made;
}

int main(int argc, char **argv) {
  long steps, checksum = 0;
  workload_start(argc, argv, "STEPS", 1, &steps);
  uint64_t random = 1;
  Vector HEAP *HEAP *kept = new_references(KEPT);
  Vector HEAP *position = vector(0, 0, 0);
  for (long step = 0; step < steps; step++) {
    long bits = random_below(&random, 1 << 12);
    Vector HEAP *push = vector(bits & 15, bits >> 4 & 15, bits >> 8);
    Vector HEAP *velocity = add(scale(push, 3), vector(1, 2, 3));
    position = add(position, velocity);
    if (step % KEPT_ONE_IN == 0)
      kept[step / KEPT_ONE_IN % KEPT] = velocity;
    Function HEAP *measure = new_along(push);
    Range HEAP *items = range(2 + (step >> 10 & 1));
    for (Box HEAP *item; (item = range_next(items)) != NULL;)
      checksum = mix(checksum, measure->code(measure, item->value));
  }
  for (long i = 0; i < KEPT && kept[i]; i++)
    checksum = mix(checksum, dot(kept[i], position));
  report_allocation();
  printf("%ld\n", checksum);
  return 0;
}
