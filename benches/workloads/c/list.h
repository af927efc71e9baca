/* Immutable lists of integers. */
#ifndef LIST_H
#define LIST_H

#include "workload.h"

typedef struct List {
  long head;
  struct List HEAP *tail;
} List;

static inline List HEAP *cons(long head, List HEAP *tail) {
  List HEAP *list = NEW(List, REF(List, tail));
  list->head = head;
  list->tail = tail;
  return list;
}

static inline long list_checksum(long checksum, List HEAP *list) {
  for (; list; list = list->tail)
    checksum = mix(checksum, list->head);
  return checksum;
}

#endif
