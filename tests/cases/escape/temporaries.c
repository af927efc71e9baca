// Objects that do not escape never reach the heap, though collections move what they refer to.
// STDOUT: ok
// ENV: ROOTLE_VERIFY=1
// LLVM: 19 22 23
// OPT: O2 Os
#include <string.h>

#include "allocated.h"

typedef struct Point ROOTLE_GC *Point;
struct Point {
  double x, y;
  int steps, turns;
};

static Point point(double x, double y, int steps) {
  Point made = rootle_alloc(sizeof *made, 0);
  made->x = x;
  made->y = y;
  made->steps = steps;
  return made;
}

static Point add(Point p, Point q) { return point(p->x + q->x, p->y + q->y, p->steps + q->steps + q->turns); }

static NOINLINE Point carried(Point p) {
  for (long i = 0; i < MANY; i++) {
    p = add(p, point(1, 2, 1));
    sometimes_collect(i);
  }
  return p;
}

static NOINLINE long swapped(void) {
  Point a = point(0, 0, 1), b = point(0, 0, 2);
  for (long i = 0; i < MANY; i++) {
    Point next = point(0, 0, (a->steps + b->steps) % 1000);
    a = b;
    b = next;
  }
  int x = 1, y = 2;
  for (long i = 0; i < MANY; i++) {
    int next = (x + y) % 1000;
    x = y;
    y = next;
  }
  return a->steps == x && b->steps == y;
}

static NOINLINE double largest(void) {
  Point best = point(0, 0, 0);
  for (long i = 0; i < MANY; i++) {
    Point candidate = point((double)(opaque(i) % 1000), (double)i, 0);
    if (candidate->x > best->x) best = candidate;
  }
  return best->y;
}

// Both names of one object are read after the merge.
static NOINLINE long shared(void) {
  long total = 0;
  for (long i = 0; i < MANY; i++) {
    List one = cons(1, 0), two = cons(2, 0);
    List either = opaque(i & 1) ? one : two;
    sometimes_collect(i);
    total += either->value + one->value;
  }
  return total;
}

static NOINLINE long nested(List tail) {
  long total = 0;
  for (long i = 0; i < MANY; i++) {
    List list = cons(i & 1, cons(2, cons(3, tail)));
    sometimes_collect(i);
    list->next->value++;
    total += list->value + list->next->value + list->next->next->next->value;
  }
  return total;
}

static NOINLINE long copied(List from, List to) {
  long total = 0;
  for (long i = 0; i < MANY; i++) {
    List first = rootle_alloc(sizeof *first, 1), second = cons(5, from);
    *first = *from;
    sometimes_collect(i);
    *to = *first;
    memset((void *)second, 0, sizeof *second);
    total += first->value + second->value + (second->next == 0);
  }
  return total;
}

static NOINLINE long in_array(List tail) {
  long total = 0;
  for (long i = 0; i < MANY; i++) {
    List ROOTLE_GC *tuple = rootle_alloc_array(0, 0, 3);
    tuple[0] = tail;
    tuple[2] = cons(4, 0);
    sometimes_collect(i);
    total += tuple[0]->value + (tuple[1] == 0) + tuple[2]->value;
  }
  return total;
}

static NOINLINE long with_layout(rootle_layout layout, List tail) {
  long total = 0;
  for (long i = 0; i < MANY; i++) {
    List cell = rootle_alloc_layout(layout, 0);
    cell->next = tail;
    cell->value = i & 1;
    sometimes_collect(i);
    total += cell->value + cell->next->value;
  }
  return total;
}

static NOINLINE long of_two_shapes(List tail) {
  long total = 0;
  for (long i = 0; i < MANY; i++) {
    List ROOTLE_GC *tuple;
    if (opaque(i & 1)) {
      tuple = rootle_alloc_array(0, 0, 1);
      tuple[0] = tail;
    } else {
      tuple = rootle_alloc_array(0, 0, 2);
      tuple[1] = tail;
    }
    sometimes_collect(i);
    total += (tuple[0] ? tuple[0] : tuple[1])->value;
  }
  return total;
}

int main(void) {
  rootle_init(NULL);
  List seven = cons(7, cons(8, 0)), target = cons(0, 0);
  rootle_layout layout = rootle_layout_new(
      &(rootle_layout_spec){.prefix = {sizeof(struct Cell), .refs = (size_t[]){0}, .ref_count = 1}});
  Point end = 0;
  CHECK_SPARES_HEAP((end = carried(point(1, 1, 1))));
  CHECK(end->x == MANY + 1 && end->y == 2 * MANY + 1 && end->steps == MANY + 1 && end->turns == 0);
  CHECK_SPARES_HEAP(swapped());
  CHECK_SPARES_HEAP(largest() == 999);
  CHECK_SPARES_HEAP(shared() == MANY / 2 * 5);
  CHECK_SPARES_HEAP(nested(seven) == MANY / 2 * 21);
  CHECK_SPARES_HEAP(copied(seven, target) == MANY * 8);
  CHECK(sum(target) == 15);
  CHECK_SPARES_HEAP(in_array(seven) == MANY * 12);
  CHECK_SPARES_HEAP(with_layout(layout, seven) == MANY / 2 * 15);
  CHECK_SPARES_HEAP(of_two_shapes(seven) == MANY * 7);
  puts("ok");
}
