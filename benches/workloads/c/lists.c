/* Maps, filters and appends immutable lists, and keeps the latest results. */
#include "list.h"

enum { KEPT = 32 };

static List HEAP *reverse_onto(List HEAP *list, List HEAP *rest) {
  for (; list; list = list->tail)
    rest = cons(list->head, rest);
  return rest;
}

static List HEAP *range(long length) {
  List HEAP *list = NULL;
  while (length > 0)
    list = cons(length--, list);
  return list;
}

static List HEAP *scale(List HEAP *list, long factor) {
  List HEAP *reversed = NULL;
  for (; list; list = list->tail)
    reversed = cons(list->head * factor + 1, reversed);
  return reverse_onto(reversed, NULL);
}

static List HEAP *without_multiples_of_four(List HEAP *list) {
  List HEAP *reversed = NULL;
  for (; list; list = list->tail)
    if (list->head & 3)
      reversed = cons(list->head, reversed);
  return reverse_onto(reversed, NULL);
}

static List HEAP *append(List HEAP *front, List HEAP *back) {
  return reverse_onto(reverse_onto(front, NULL), back);
}

int main(int argc, char **argv) {
  long sizes[2], checksum = 0;
  workload_start(argc, argv, "MAX_LENGTH ROUNDS", 2, sizes);
  uint64_t random = 1;
  List HEAP *HEAP *kept = new_references(KEPT);
  for (long round = 0; round < sizes[1]; round++) {
    List HEAP *numbers = range(1 + random_below(&random, sizes[0]));
    List HEAP *result = append(without_multiples_of_four(scale(numbers, round)), numbers);
    checksum = list_checksum(checksum, kept[round % KEPT]);
    kept[round % KEPT] = result;
  }
  printf("%ld\n", checksum);
  return 0;
}
