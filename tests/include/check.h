// Assertions and a list cell for test programs, managed or foreign, in C or C++.
#pragma once
#include <rootle.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

#ifndef IS_EMULATED
#define IS_EMULATED 0
#endif

#define CHECK(condition)                                                         \
  do {                                                                           \
    if (!(condition)) {                                                          \
      fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);  \
      abort();                                                                   \
    }                                                                            \
  } while (0)

typedef struct Cell ROOTLE_GC *List;
struct Cell {
  List next;
  long value;
};

static inline List cons(long value, List next) {
  List cell = (List)rootle_alloc(sizeof(struct Cell), 1);
  cell->next = next;
  cell->value = value;
  return cell;
}

// The list 1, 2, ... length.
static inline List count_to(long length) {
  List list = 0;
  while (length > 0) list = cons(length--, list);
  return list;
}

static inline long sum(List list) {
  long total = 0;
  for (; list; list = list->next) total += list->value;
  return total;
}
