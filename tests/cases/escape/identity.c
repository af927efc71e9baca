// Two objects are never one, and one object is never two, however it is named.
// STDOUT: ok
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
#include "allocated.h"

static List first, second;

NOINLINE long written_by_another_name(long which) {
  List one = cons(1, 0), two = cons(2, 0);
  List either = which ? one : two;
  rootle_collect();
  either->value += 10;
  return one->value * 100 + two->value;
}

NOINLINE long compared_with_another_name(long which) {
  List one = cons(1, 0), two = cons(1, 0);
  List either = which ? one : two;
  rootle_collect();
  return (either == one) * 100 + (either == two) * 10 + (one == two);
}

NOINLINE void escaping_by_two_names(long rounds) {
  List start = cons(0, 0), latest = start;
  for (long i = 0; i < rounds; i++) latest = cons(latest->value + 1, 0);
  first = start;
  second = latest;
}

NOINLINE long changes(long rounds) {
  List state = cons(0, 0), previous = state;
  long count = 0;
  for (long i = 0; i < rounds; i++) {
    if (opaque(i % 3) == 0) state = cons(0, 0);
    count += state != previous;
    previous = state;
  }
  return count;
}

NOINLINE long in_a_cycle(long escapes) {
  List one = cons(1, 0), two = cons(2, one);
  one->next = two;
  rootle_collect();
  if (escapes) first = two;
  return one->next->next == one && two->next->next == two;
}

NOINLINE long old_or_new(List old, long is_new) {
  List either = is_new ? cons(0, 0) : old;
  rootle_collect();
  either->value++;
  return either == old;
}

int main(void) {
  rootle_init(NULL);
  CHECK(written_by_another_name(opaque(1)) == 1102 && written_by_another_name(opaque(0)) == 112);
  CHECK(compared_with_another_name(opaque(1)) == 100 && compared_with_another_name(opaque(0)) == 10);
  escaping_by_two_names(opaque(0));
  CHECK(first == second);
  escaping_by_two_names(opaque(3));
  CHECK(first != second && second->value == 3);
  CHECK(changes(opaque(9)) == 3);
  CHECK(in_a_cycle(opaque(0)) && in_a_cycle(opaque(1)) && first->next->next == first);
  CHECK(!old_or_new(second, opaque(1)) && old_or_new(second, opaque(0)) && second->value == 4);
  puts("ok");
}
