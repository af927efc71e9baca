// A union may hold a reference, wherever it is and whichever member gives it its type.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: done
#include "check.h"

typedef union { long number; List list; } Word;
typedef union { List list; double real; } Pointer;
typedef struct {
  enum { NUMBER, LIST } kind;
  union { double real; long number; List list; struct { List head, tail; } pair; } as;
} Value;
typedef struct { int is_list; Word as; } Small;

static Word global, initialised = {.number = 3};
static Value stack[8], typed = {NUMBER, {.number = 1}};

NOINLINE Word word_of(List list) { return (Word){.list = list}; }

NOINLINE long sum_word(Word word) {
  rootle_collect();
  return sum(word.list);
}

NOINLINE Small small_of(long length) { return (Small){1, {.list = count_to(length)}}; }

NOINLINE long sum_smalls(Small left, Small right) {
  rootle_collect();
  return sum(left.as.list) + sum(right.as.list);
}

static Small joined(Small left, Small right) {
  List cell = cons(sum(right.as.list), 0);
  cell->next = left.as.list;
  return (Small){1, {.list = cell}};
}

NOINLINE Value value_of(long length) {
  Value value = {LIST};
  value.as.pair.head = count_to(length);
  value.as.pair.tail = count_to(1);
  return value;
}

NOINLINE long sum_value(Value value) {
  rootle_collect();
  return sum(value.as.pair.head) + sum(value.as.pair.tail);
}

NOINLINE static void locals(void) {
  Word word = {.list = count_to(3)};
  Pointer pointer = {.real = 2.5};
  rootle_collect();
  CHECK(sum(word.list) == 6 && pointer.real == 2.5);
  pointer.list = word.list;
  word.number = 9;
  rootle_collect();
  CHECK(sum(pointer.list) == 6 && word.number == 9);
}

int main(void) {
  rootle_init(NULL);
  locals();
  global.list = count_to(2);
  initialised.list = count_to(3);
  typed = value_of(2);
  for (int i = 0; i < 8; i++) stack[i] = value_of(i);
  CHECK(sum_word(word_of(count_to(4))) == 10);
  CHECK(sum_smalls(small_of(2), small_of(3)) == 9);
  CHECK(sum(joined(joined(small_of(2), small_of(3)), small_of(1)).as.list) == 10);
  for (int i = 0; i < 8; i++) CHECK(sum_value(stack[i]) == i * (i + 1) / 2 + 1);
  CHECK(sum(global.list) == 3 && sum(initialised.list) == 6 && sum_value(typed) == 4);
  puts("done");
}
