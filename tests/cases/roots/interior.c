// Pointers into an object, and just past its end, follow it when nothing else refers to it.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: parameter 28
// STDOUT: result 5
// STDOUT: past the end 7
// STDOUT: field 6
#include "check.h"

typedef long ROOTLE_GC *Words;

NOINLINE static Words numbers(void) {
  Words words = rootle_alloc(8 * sizeof(long), 0);
  for (long i = 0; i < 8; i++) words[i] = i;
  return words;
}

NOINLINE static long add_up(Words cursor, Words end) {
  long total = 0;
  for (; cursor != end; cursor++) total += cons(*cursor, 0)->value;
  return total;
}

NOINLINE static Words advance(Words words, long count) { return words + count; }

NOINLINE static void push(List ROOTLE_GC *field, long value) { *field = cons(value, *field); }

int main(void) {
  rootle_init(NULL);
  Words words = numbers();
  printf("parameter %ld\n", add_up(words + 1, words + 8));

  Words middle = advance(numbers(), 5);
  rootle_collect();
  printf("result %ld\n", *middle);

  Words end = advance(numbers(), 8);
  numbers();
  rootle_collect();
  printf("past the end %ld\n", end[-1]);

  List list = cons(1, 0);
  push(&list->next, 2);
  push(&list->next->next, 3);
  printf("field %ld\n", sum(list));
}
