// A cast to a plain pointer pins until the function returns. Addresses read as integers are current.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: done
#include "check.h"

NOINLINE static void add_after_collecting(struct Cell *cell) {
  rootle_collect();
  cell->value++;
}

static void pins(List list) {
  struct Cell *plain = (struct Cell *)list;
  add_after_collecting(plain);
  plain->next = count_to(2);
  CHECK((List)plain == list);
}

NOINLINE static int moves(List list) {
  uintptr_t before = (uintptr_t)list;
  rootle_collect();
  return (uintptr_t)list != before;
}

NOINLINE static void pins_in_a_loop(int count) {
  long *values[40];
  for (int i = 0; i < count; i++) values[i] = (long *)&cons(i, 0)->value;
  rootle_collect();
  for (int i = 0; i < count; i++) CHECK(*values[i] == i);
}

NOINLINE static long *value_of(List list) { return (long *)&list->value; }

NOINLINE static void keeps_an_accessors_result(void) {
  long *value = value_of(cons(7, 0)), *other = (long *)((uintptr_t)cons(8, 0) + 8);
  rootle_collect();
  CHECK(*value == 7 && *other == 8);
}

static void get_value(List list, long **value) { *value = (long *)&list->value; }

NOINLINE static void keeps_an_out_parameter(void) {
  long *value;
  get_value(cons(9, 0), &value);
  rootle_collect();
  CHECK(*value == 9);
}

NOINLINE static void subtracts(long length) {
  char ROOTLE_GC *start = rootle_alloc(length, 0);
  long expected = 0;
  for (char ROOTLE_GC *cursor = start; cursor < start + length; cursor++) {
    count_to(1);
    CHECK(cursor - start == expected++);
  }
}

static struct Cell outside = {0, 5};

NOINLINE static void points_outside_the_heap(int use_static) {
  List list = use_static ? (List)&outside : count_to(1);
  list = cons(1, list);
  outside.next = count_to(2);
  rootle_collect();
  CHECK(sum(list) == 9);
}

NOINLINE static void *through_void(void *argument) {
  List list = (List)argument;
  return (void *)cons(1, list);
}

int main(int one, char **words) {
  rootle_init(NULL);
  List list = count_to(1);
  pins(list);
  CHECK(sum(list) == 5 && moves(list));
  pins_in_a_loop(39 + one);
  keeps_an_accessors_result();
  keeps_an_out_parameter();
  subtracts(20 + one);
  points_outside_the_heap(one);
  CHECK(sum((List)through_void((void *)list)) == 6);
  puts("done");
}
